import type { LogRecord } from "../record.js";
import { describeExpectation, type Expectation } from "./matching.js";
import type { Missing, WatchOutcome } from "./watch.js";

const MOST_LISTED = 20;

export interface Explanation {
  readonly kind: "missing" | "order";
  readonly message: string;
  readonly details: readonly string[];
}

export interface Telling {
  /** Completes "did not come", such as "within 10s". */
  readonly when: string;
  quote(record: LogRecord): string;
  /** Lines that say more about a missing one than its nearest misses do. */
  instead?(missing: Missing): readonly string[] | undefined;
}

/** Why a watch was not met, in words. */
export function explain(
  outcome: Exclude<WatchOutcome, { kind: "met" }>,
  expected: readonly Expectation[],
  { when, quote, instead }: Telling,
): Explanation {
  if (outcome.kind === "order") {
    const arrivals = outcome.lines.map((line, at) => ({ line, at })).sort((a, b) => a.line.seq - b.line.seq);
    return {
      kind: "order",
      message: `the lines came, but not in the order ${expected.map(describeExpectation).join(", then ")}`,
      details: arrivals.map(({ line, at }) => `expected as number ${at + 1}: ${quote(line)}`),
    };
  }
  const { missing } = outcome;
  const details = missing.slice(0, MOST_LISTED).flatMap((one) => {
    const context = instead?.(one) ?? one.nearest.map((line) => `nearest: ${quote(line)}`);
    return [`never came: ${describeExpectation(one.expectation)}`, ...context.map((line) => `  ${line}`)];
  });
  const first = missing[0] ? describeExpectation(missing[0].expectation) : "";
  const others = missing.length > 1 ? ` and ${missing.length - 1} more` : "";
  return { kind: "missing", message: `${first}${others} did not come ${when}`, details };
}
