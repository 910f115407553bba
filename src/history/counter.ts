import { countBefore } from "../base/bisect.js";
import type { Operation, Violation } from "./operation.js";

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
export function checkCounter(operations: readonly Operation[]): Violation[] {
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
  return [{ key: read.key, sort: "bounds", count: wrong.length, note, operations: shown }];
}
