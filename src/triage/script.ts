import { UsageError } from "../base/errors.js";
import type { Draw } from "../journal/events.js";
import type { Pins } from "../system/model.js";
import type { Trial } from "./trials.js";

/** A test to be played as it once was. */
export type ReplayedTest = Omit<Trial, "lines" | "ms">;

export function pinsOf(draws: readonly Draw[], leader?: string): Pins {
  const byName = new Map<string, Draw["value"][]>();
  for (const { name, value } of draws) byName.set(name, [...(byName.get(name) ?? []), value]);
  return { draws: Object.fromEntries(byName), leader };
}

/** The tests from one number to another, both included. Of several jobs, only the one that ran those. */
export function stretchOf(
  trials: readonly Trial[],
  path: string,
  from?: number,
  to?: number,
): ReplayedTest[] {
  const last = trials.reduce((most, { iteration }) => Math.max(most, iteration), 0);
  if (last === 0) throw new UsageError(`the run in ${path} has no test to replay.`);
  const [first, final] = Object.entries({ "--from": from, "--to": to }).map(([flag, number]) => {
    if (number === undefined) return undefined;
    if (number > last) throw new UsageError(`${flag} ${number}: the run in ${path} ends with test ${last}.`);
    const trial = trials.find(({ iteration }) => iteration === number);
    if (!trial) throw new UsageError(`${flag} ${number}: the run in ${path} has no test of that number.`);
    return trial;
  });
  if (first && final && first.iteration > final.iteration)
    throw new UsageError(`--from ${from} comes after --to ${to}.`);
  if (first && final && first.job !== final.job)
    throw new UsageError(
      `--from ${from} is a test of job ${first.job}, and --to ${to} of job ${final.job}. Name two of one job.`,
    );
  const named = first ?? final;
  return trials.filter(
    ({ job, iteration }) =>
      (!named || job === named.job) && iteration >= (from ?? 1) && iteration <= (to ?? last),
  );
}

/** The tests that led up to a failure, from their cluster's boot on. Of its occurrences, the one with the fewest. */
export function leadUpTo(trials: readonly Trial[], signature: string): ReplayedTest[] {
  let [bootedAt, best] = [0, [0, 0]];
  for (const [at, { isFresh, signatures, after }] of trials.entries()) {
    if (isFresh) bootedAt = at;
    const [from = 0, to = 0] = best;
    const isShorter = to === 0 || at + 1 - bootedAt < to - from;
    if (isShorter && [...signatures, ...after.signatures].includes(signature)) best = [bootedAt, at + 1];
  }
  return trials.slice(...best);
}
