import type { Pattern } from "./pattern.js";
import { ANYTHING } from "./pattern.js";
import { PatternSet } from "./pattern-set.js";
import type { LogRecord } from "./record.js";
import { SEVERITIES } from "./record.js";

export const DEFAULT_OH_DARN: readonly Pattern[] = [
  { regex: /error:|crit:|fatal:|panic:/i },
  { regex: ANYTHING, severity: SEVERITIES.indexOf("crit") },
];

/** Patterns that parsing must not get round: where a tag may really be text, both readings are tried. */
export class WaryPatterns<P extends Pattern> {
  private readonly set: PatternSet;

  constructor(private readonly patterns: readonly P[]) {
    this.set = new PatternSet(patterns);
  }

  /** The first pattern that matches, among those that `counts` lets count. */
  find(record: LogRecord, counts?: (pattern: P) => boolean): P | undefined {
    const { set, patterns } = this;
    const plain = set.matching(record);
    const numbers =
      record.lead === undefined ? plain : plain.concat(set.matching(record, record.lead + record.message));
    if (numbers.length === 0) return undefined;
    if (!counts) return patterns[Math.min(...numbers)];
    return numbers
      .toSorted((a, b) => a - b)
      .flatMap((number) => patterns[number] ?? [])
      .find((pattern) => counts(pattern));
  }
}
