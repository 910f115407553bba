import { ohDarnPatterns, WaryPatterns } from "../../../log/oh-darn/rules.js";
import { phrasesOf } from "../../../log/templates/phrases.js";
import type { System } from "../../../system/system.js";
import { type Action, ranked, type Study } from "./study.js";

/** Enough of a line to tell it from other errors, and too little to vary with its cause. */
const LEAST_WORDS = 6;

/** A kind of error that the system logged while nothing was wrong with it. */
export interface ErrorLine {
  readonly pattern: string;
  readonly example: string;
  readonly count: number;
  readonly after: readonly Action[];
}

export function findErrorLines(
  { stretches }: Study,
  system: Pick<System, "ohDarn" | "defaultOhDarn" | "ignore">,
): ErrorLine[] {
  const ohDarns = new WaryPatterns(ohDarnPatterns(system.ohDarn, system.defaultOhDarn));
  const ignores = new WaryPatterns(system.ignore);
  const found = new Map<string, ErrorLine>();
  for (const { action, lines } of stretches)
    for (const line of lines) {
      const [pattern] = ohDarns.find(line) && !ignores.find(line) ? phrasesOf(line.message, LEAST_WORDS) : [];
      if (!pattern) continue;
      const known = found.get(pattern) ?? { pattern, example: line.message, count: 0, after: [] };
      found.set(pattern, { ...known, count: known.count + 1, after: [...new Set([...known.after, action])] });
    }
  return ranked([...found.values()], ({ count }) => [count]);
}
