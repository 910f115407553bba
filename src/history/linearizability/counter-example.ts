// Narrows a history that has no order down to the few operations that a person needs to see.
//
// To delete a write could make a sound history look wrong. So an operation is only weakened: its result is forgotten,
// and it may or may not have taken effect. What cannot be ordered even so, could not be before.

import { jsonOf, type Operation, type Violation } from "../operation.js";
import type { Compiler } from "./automata.js";
import type { ScheduledCall } from "./schedule.js";
import { type Allowance, searchOrder } from "./search.js";

const [NARROWING_MS, TRIAL_MS] = [3000, 300];
const [MOST_SHOWN, MOST_ASIDE] = [12, 5];

/** Whether the first could have left what the second found. */
function supplies({ f, value }: Operation, reader: Operation): boolean {
  const found = reader.f === "cas" ? [reader.value].flat()[0] : reader.result;
  return found !== undefined && jsonOf(f === "cas" ? [value].flat()[1] : value) === jsonOf(found);
}

/** `isIdle` tells the operations that say nothing once their result is forgotten. */
export function counterExample(
  all: readonly Operation[],
  stuckAt: Operation,
  compile: Compiler,
  isIdle: (operation: Operation) => boolean,
  { bytes }: Allowance,
): Violation {
  const history = all.toSorted((a, b) => a.start - b.start);
  const giveUpAt = performance.now() + NARROWING_MS;
  /** What began after all of these had ended can have no part in their order. */
  const upTo = (kept: readonly Operation[]): Operation[] => {
    const horizon = kept.reduce((latest, { end }) => Math.max(latest, end), Number.NEGATIVE_INFINITY);
    return history.filter(({ start }) => start <= horizon);
  };
  const hasNoOrder = (operations: readonly Operation[]): boolean => {
    const kept = new Set(operations);
    const steps = upTo(operations).flatMap((one): ScheduledCall | [] => {
      if (kept.has(one) || one.outcome !== "ok") return one;
      return isIdle(one) ? [] : { ...one, outcome: "unknown", result: undefined, isBounded: true };
    });
    return searchOrder(steps, compile, { bytes, deadline: performance.now() + TRIAL_MS }).kind === "none";
  };
  let needed = history.filter(({ outcome, start }) => outcome === "ok" && start <= stuckAt.end);
  for (let size = needed.length; size > 1 && performance.now() < giveUpAt; ) {
    size = Math.ceil(Math.min(size, needed.length) / 2);
    for (let from = 0; from < needed.length && performance.now() < giveUpAt; ) {
      const rest = needed.toSpliced(from, size);
      if (hasNoOrder(rest)) needed = rest;
      else from += size;
    }
  }
  const shown = needed.slice(-MOST_SHOWN);
  const kept = new Set(needed);
  const others = upTo(needed).filter((one) => !isIdle(one) && !kept.has(one));
  const sources = shown.flatMap(
    (reader) => others.findLast((one) => one.start <= reader.end && supplies(one, reader)) ?? [],
  );
  const beside = others.filter(({ end }) => end >= (shown[0]?.start ?? 0)).reverse();
  const aside = [...new Set([...sources, ...beside])]
    .slice(0, MOST_ASIDE)
    .map((one) => ({ ...one, aside: true }));
  return {
    key: stuckAt.key,
    anomaly: "not-linearizable",
    count: needed.length,
    ...(needed.length > shown.length && { note: `only the last ${shown.length} are shown` }),
    operations: [...shown, ...aside].sort((a, b) => a.start - b.start),
  };
}
