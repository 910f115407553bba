// Whether recoveries have become slower: late in a run against early, or in one run against another.
import { formatDuration } from "../base/duration.js";
import type { Played } from "./recorded-run.js";

/** With fewer on either side, not even two samples that do not overlap would be significant. */
export const LEAST_SAMPLES = 8;
/** One in 2,000 comparisons gets so far by chance, and a run makes one for each test. */
const LEAST_Z = 3.29;
const [LEAST_FACTOR, LEAST_RISE_MS] = [1.25, 50];

export interface Slowdown {
  /** The medians. */
  readonly beforeMs: number;
  readonly afterMs: number;
}

export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

/** Mann and Whitney's statistic in standard deviations. Ranks bear a test that is quick or slow by its target. */
function rankScore(before: readonly number[], after: readonly number[]): number {
  const sorted = before.toSorted((a, b) => a - b);
  let [wins, below, upTo] = [0, 0, 0];
  for (const sample of after.toSorted((a, b) => a - b)) {
    while ((sorted[below] ?? sample) < sample) below++;
    while (upTo < sorted.length && (sorted[upTo] ?? 0) <= sample) upTo++;
    wins += (below + upTo) / 2;
  }
  const pairs = before.length * after.length;
  return (wins - pairs / 2) / Math.sqrt((pairs * (before.length + after.length + 1)) / 12);
}

/** Nothing, unless the rise is both beyond chance and large enough to matter. */
export function slowdownOf(before: readonly number[], after: readonly number[]): Slowdown | undefined {
  if (Math.min(before.length, after.length) < LEAST_SAMPLES) return undefined;
  const [beforeMs, afterMs] = [median(before), median(after)];
  const matters = afterMs >= beforeMs * LEAST_FACTOR && afterMs - beforeMs >= LEAST_RISE_MS;
  return matters && rankScore(before, after) >= LEAST_Z ? { beforeMs, afterMs } : undefined;
}

/** For each test, the recovery times of its passes, in order. */
export function recoveriesOf(played: readonly Played[]): Map<string, number[]> {
  const times = new Map<string, number[]>();
  for (const { name, isTest, result, recoveryMs } of played.toSorted((a, b) => a.at - b.at)) {
    if (!isTest || result !== "pass" || recoveryMs === undefined) continue;
    if (!times.get(name)?.push(recoveryMs)) times.set(name, [recoveryMs]);
  }
  return times;
}

/** The tests whose last third of passes was slower than their first. */
export function driftsOf(played: readonly Played[]): Map<string, Slowdown> {
  return new Map(
    [...recoveriesOf(played)].flatMap(([test, times]) => {
      const third = Math.floor(times.length / 3);
      const drift = slowdownOf(times.slice(0, third), times.slice(times.length - third));
      return drift ? [[test, drift]] : [];
    }),
  );
}

export function describeSlowdown({ beforeMs, afterMs }: Slowdown): string {
  return `from ${formatDuration(beforeMs)} to ${formatDuration(afterMs)}`;
}
