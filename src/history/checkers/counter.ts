import { countBefore } from "../../base/bisect.js";
import type { Checker, Reads, Writes } from "../checker.js";
import { asNumber, isNothing, needingRead, perKey } from "../checker.js";
import { type Compiler, ILLEGAL, Numbering, OTHER, READ } from "../linearizability/automata.js";
import { linearizable, NOT_LINEARIZABLE } from "../linearizability/linearizable.js";
import type { Call, Operation, Violation } from "../operation.js";

const MOST_SHOWN = 3;

/** The sum of the amounts of all moments up to a given one. */
function runningSum(
  moments: (readonly [at: number, amount: number])[],
): (upTo: number, isIncluded: boolean) => number {
  moments.sort(([a], [b]) => a - b);
  let sum = 0;
  const sums = moments.map(([, amount]) => (sum += amount));
  return (upTo, isIncluded) =>
    sums[countBefore(moments, ([at]) => at < upTo || (isIncluded && at === upTo)) - 1] ?? 0;
}

/** A read must count each add that was acknowledged before it began, and may count any other that had begun by its end. */
function checkBounds(operations: readonly Operation[]): Violation[] {
  const adds = operations.filter(({ f, outcome }) => f === "add" && outcome !== "failed");
  const sums = (sign: number): Record<"sure" | "possible", (read: Operation) => number> => {
    const own = adds.filter(({ value }) => Math.sign(Number(value)) === sign);
    const sure = runningSum(
      own.flatMap(({ outcome, end, value }) => (outcome === "ok" ? [[end, Number(value)] as const] : [])),
    );
    const possible = runningSum(own.map(({ start, value }) => [start, Number(value)] as const));
    return { sure: ({ start }) => sure(start, false), possible: ({ end }) => possible(end, true) };
  };
  const [up, down] = [sums(1), sums(-1)];
  const wrong = operations
    .filter(({ f, outcome }) => f === "read" && outcome === "ok")
    .map((read) => ({
      read,
      least: up.sure(read) + down.possible(read),
      most: up.possible(read) + down.sure(read),
    }))
    .filter(
      ({ read: { result }, least, most }) => !(Number(result ?? 0) >= least && Number(result ?? 0) <= most),
    );
  if (!wrong[0]) return [];
  const { read, least, most } = wrong[0];
  const before = adds
    .filter(({ start }) => start <= read.end)
    .sort((a, b) => a.start - b.start)
    .slice(-MOST_SHOWN);
  const shown = [...before.map((one) => ({ ...one, aside: true })), read].sort((a, b) => a.start - b.start);
  const note = `this one had to be ${least === most ? least : `from ${least} to ${most}`}`;
  return [{ key: read.key, anomaly: "out-of-bounds", count: wrong.length, note, operations: shown }];
}

/** A state is a sum. */
const compileCounter: Compiler = (calls) => {
  const sums = new Numbering<number>();
  sums.of(0);
  return {
    kinds: calls.map(({ f }) => (f === "read" ? READ : OTHER)),
    step(state, call) {
      const [{ f, value, result }, sum] = [calls[call] as Call, sums.values[state] as number];
      // The order of adding must not show in a sum of fractions.
      if (f !== "read") return sums.of(Number((sum + Number(value)).toPrecision(15)));
      return Number(Number(result ?? 0).toPrecision(15)) === sum ? state : ILLEGAL;
    },
  };
};

export const counter: Checker<{ read: Reads; add: Writes<number> }> = {
  ...{ read: "read", required: ["add"] },
  anomalies: {
    ...NOT_LINEARIZABLE,
    "out-of-bounds": (count) => `reads of a counter were out of bounds: ${count}`,
  },
  next: ({ between }) => (between(1, 3) === 1 ? { f: "read" } : { f: "add", value: between(1, 5) }),
  parse: (result) => (isNothing(result) ? 0 : [asNumber(result)].find((one) => typeof one === "number")),
  whyUnfit({ f, value, outcome, result }) {
    const number = f === "add" ? value : outcome === "ok" ? (result ?? 0) : 0;
    return typeof number === "number" ? undefined : "a counter has only numbers";
  },
  check: needingRead((history, options) => {
    // Bounds are quick to check and plain to read, but a read within them may still be one that no order explains.
    const bounds = perKey(checkBounds)(history, options);
    return bounds.verdict === "valid" ? linearizable(compileCounter)(history, options) : bounds;
  }),
};
