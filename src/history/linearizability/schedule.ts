// The operations on one key, laid out for the search: what is under way at the moment that each one returns.
import { jsonOf, type Operation } from "../operation.js";

export interface ScheduledCall extends Operation {
  /** For one whose outcome is unknown: if it took effect at all, it did so before its end. */
  readonly isBounded?: boolean;
}

export interface Schedule {
  /** Operation number `n` is the nth to return. Those that never do come after them, in the order of their start. */
  readonly steps: readonly ScheduledCall[];
  readonly returning: number;
  /** Each that returns has a bit to itself for as long as it is under way. */
  readonly slots: Int32Array;
  readonly slotCount: number;
  /** Those under way at return `n` are `pending` from `firsts[n]` up to `firsts[n + 1]`, the soonest to return first. */
  readonly pending: readonly number[];
  readonly firsts: Int32Array;
  /** How many of those that never return have started by each return. */
  readonly looseCounts: Int32Array;
  /** For each of those, the last one before it that is the same call, or -1. */
  readonly twins: readonly number[];
}

/** Nothing, if so many are under way at once that this alone would take more than `mostBytes`. */
export function scheduleOf(operations: readonly ScheduledCall[], mostBytes: number): Schedule | undefined {
  const returns = ({ outcome, isBounded }: ScheduledCall): boolean => outcome === "ok" || isBounded === true;
  const firm = operations.filter(returns).sort((a, b) => a.end - b.end);
  const loose = operations.filter((one) => !returns(one)).sort((a, b) => a.start - b.start);
  const startOf = (number: number): number => (firm[number] as ScheduledCall).start;
  const byStart = firm.map((_, number) => number).sort((a, b) => startOf(a) - startOf(b));
  const [slots, firsts, looseCounts] = [firm.length, firm.length + 1, firm.length].map(
    (size) => new Int32Array(size),
  ) as [Int32Array, Int32Array, Int32Array];
  const [pending, underWay, freeSlots] = [[] as number[], [] as number[], [] as number[]];
  let [started, looseStarted, slotCount] = [0, 0, 0];
  for (let at = 0; at < firm.length; at++) {
    const { end } = firm[at] as ScheduledCall;
    // Two at the same instant may have come in either order.
    for (; started < firm.length && startOf(byStart[started] as number) <= end; started++) {
      const number = byStart[started] as number;
      let place = underWay.length;
      for (; place > 0 && (underWay[place - 1] as number) > number; place--)
        underWay[place] = underWay[place - 1] as number;
      underWay[place] = number;
      slots[number] = freeSlots.pop() ?? slotCount++;
    }
    while (looseStarted < loose.length && (loose[looseStarted] as ScheduledCall).start <= end) looseStarted++;
    for (let place = 0; place < underWay.length; place++) pending.push(underWay[place] as number);
    if (8 * pending.length > mostBytes) return undefined;
    firsts[at + 1] = pending.length;
    looseCounts[at] = looseStarted;
    freeSlots.push(slots[underWay.shift() as number] as number);
  }
  const latest = new Map<string, number>();
  const twins = loose.map(({ f, value }, at) => {
    const call = f + jsonOf(value);
    const twin = latest.get(call) ?? -1;
    latest.set(call, at);
    return twin;
  });
  return {
    steps: [...firm, ...loose],
    returning: firm.length,
    slots,
    slotCount,
    pending,
    firsts,
    looseCounts,
    twins,
  };
}
