import { WaryPatterns } from "../../log/oh-darn.js";
import { SEVERITIES } from "../../log/record.js";
import type { System } from "../../system/model.js";
import { phrasesOf } from "./phrases.js";
import type { Action, Study } from "./study.js";
import { ranked } from "./study.js";

/** The ways in which logs mark a line as an error. */
const ERROR_MARK =
  /\[(?:ERR(?:OR)?|error|FTL|FATAL|CRIT)\]|\b(?:ERR(?:OR)?|FATAL)\b| E \| |"level": ?"error"|\blevel=error\b/;
const ERROR = SEVERITIES.indexOf("err");
/** Enough of a line to tell it from other errors, and too little to vary with its cause. */
const LEAST_WORDS = 6;

/** A kind of error that the system logged while nothing was wrong with it. */
export interface ErrorLine {
  readonly pattern: string;
  readonly example: string;
  readonly count: number;
  readonly after: readonly Action[];
  /** Whether it would fail a run. */
  readonly isOhDarn: boolean;
  /** What marks it as an error. */
  readonly mark?: string;
}

export function findErrorLines({ stretches }: Study, system: Pick<System, "ohDarn" | "ignore">): ErrorLine[] {
  const [ohDarns, ignores] = [new WaryPatterns(system.ohDarn), new WaryPatterns(system.ignore)];
  const found = new Map<string, ErrorLine>();
  for (const { action, lines } of stretches)
    for (const line of lines) {
      const [isOhDarn, mark] = [ohDarns.find(line) !== undefined, ERROR_MARK.exec(line.message)?.[0]];
      if (!(isOhDarn || mark || line.severity <= ERROR) || ignores.find(line)) continue;
      const [pattern] = phrasesOf(line.message, LEAST_WORDS);
      if (!pattern) continue;
      const key = `${isOhDarn} ${pattern}`;
      const known = found.get(key) ?? { pattern, example: line.message, count: 0, after: [], isOhDarn, mark };
      found.set(key, { ...known, count: known.count + 1, after: [...new Set([...known.after, action])] });
    }
  return ranked([...found.values()], ({ isOhDarn, count }) => [Number(isOhDarn), count]);
}
