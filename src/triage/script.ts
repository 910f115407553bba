import { UsageError } from "../errors.js";
import type { Draw } from "../run/events.js";
import type { Pins } from "../system/model.js";
import type { Trial } from "./trials.js";

/** A test to be played as it once was. */
export type Step = Omit<Trial, "lines" | "ms">;

export function pinsOf(draws: readonly Draw[], leader?: string): Pins {
  const byName = new Map<string, Draw["value"][]>();
  for (const { name, value } of draws) byName.set(name, [...(byName.get(name) ?? []), value]);
  return { draws: Object.fromEntries(byName), leader };
}

/** The tests from one number to another, both included. */
export function stretchOf(trials: readonly Trial[], path: string, from = 1, to?: number): Step[] {
  const last = trials.at(-1)?.iteration;
  if (last === undefined) throw new UsageError(`the run in ${path} has no test to replay.`);
  for (const [flag, number] of [
    ["--from", from],
    ["--to", to ?? last],
  ] as const)
    if (number > last) throw new UsageError(`${flag} ${number}: the run in ${path} ends with test ${last}.`);
  if (from > (to ?? last)) throw new UsageError(`--from ${from} comes after --to ${to}.`);
  return trials.filter(({ iteration }) => iteration >= from && iteration <= (to ?? last));
}

/** The tests that led up to a failure, from their cluster's boot on. Of its comings, the one with the fewest. */
export function leadUpTo(trials: readonly Trial[], signature: string): Step[] {
  let [bootedAt, best] = [0, [0, 0]];
  for (const [at, { isFresh, signatures, after }] of trials.entries()) {
    if (isFresh) bootedAt = at;
    const [from = 0, to = 0] = best;
    const isShorter = to === 0 || at + 1 - bootedAt < to - from;
    if (isShorter && [...signatures, ...after.signatures].includes(signature)) best = [bootedAt, at + 1];
  }
  return trials.slice(...best);
}
