import { ERROR_LEVEL, MAY_BE_ERROR } from "../level.js";
import { ANYTHING, type Pattern } from "../pattern.js";
import { PatternSet } from "../pattern-set.js";
import type { LogRecord } from "../record.js";
import { CRASH_REPORTS } from "./crash-reports.js";

/** A record of the level error or worse, and a crash report at any level. */
const DEFAULT_OH_DARN: readonly Pattern[] = [
  { regex: MAY_BE_ERROR, level: ERROR_LEVEL },
  { regex: ANYTHING, severity: ERROR_LEVEL },
  ...CRASH_REPORTS.map((regex) => ({ regex })),
  // What `printStackTrace` writes. Under a warning, the same line is a part of that.
  {
    regex: /(?<=^[a-z]{1,20}\.[a-z][\w.]{0,100}\.[A-Z][\w$]{0,60})(?:Exception|Error)(?=:|$)/,
    isHeadOnly: true,
  },
];

/** A user's own patterns add to the default ones, unless those are switched off. */
export function ohDarnPatterns(own: readonly Pattern[], withDefaults: boolean): readonly Pattern[] {
  return withDefaults ? [...own, ...DEFAULT_OH_DARN] : own;
}

/** Patterns that parsing must not get round: where a tag may really be text, both readings are tried. */
export class WaryPatterns<P extends Pattern> {
  private readonly set: PatternSet;
  private readonly isAnchored: boolean;

  constructor(private readonly patterns: readonly P[]) {
    this.set = new PatternSet(patterns);
    this.isAnchored = patterns.some(({ regex }) => regex.source.includes("^"));
  }

  /** The first pattern that matches, among those that `counts` lets count. */
  find(record: LogRecord, counts?: (pattern: P) => boolean): P | undefined {
    const { set, patterns } = this;
    const { lead } = record;
    let numbers = set.matching(record);
    if (lead !== undefined) {
      // The text may also start after the host, which matters to a pattern with `^`.
      const text = lead + record.message;
      const whole = set.matching(record, text);
      const secondWord = lead.indexOf(" ") + 1;
      const fromSecond =
        this.isAnchored && secondWord < lead.length ? set.matching(record, text.slice(secondWord)) : [];
      numbers = numbers.concat(whole, fromSecond);
    }
    if (numbers.length === 0) return undefined;
    if (!counts) return patterns[Math.min(...numbers)];
    return numbers
      .toSorted((a, b) => a - b)
      .flatMap((number) => patterns[number] ?? [])
      .find((pattern) => counts(pattern));
  }
}
