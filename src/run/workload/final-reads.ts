// Reading the keys at the end of a test, for as long as what is missing may only be late.

import { poll, sleep, unlessAborted } from "../../base/deadline.js";
import type { Judgement } from "../../history/operation.js";
import { describes, sign } from "../../journal/signature.js";
import type { Episode } from "../judge/episode.js";
import {
  carryingOver,
  certainPartOf,
  checkOpenKeys,
  findingsFor,
  latePartOf,
  violationsOf,
} from "./history-findings.js";
import type { Key } from "./key.js";
import type { Traffic } from "./traffic.js";

const [FIRST_REREAD_MS, LAST_REREAD_MS] = [50, 800];

/** Has each of these keys read. Returns whether that was done. */
async function readBack(episode: Episode, traffic: Traffic, due: readonly Key[]): Promise<boolean> {
  const { owed } = traffic.keys;
  for (const key of traffic.canRead ? due : []) owed.add(key, true, traffic.readersOf(key));
  try {
    // Each key that is read earns the rest more time, as a long test may have left very many.
    for (let { progress } = owed; !owed.isEmpty; { progress } = owed)
      if (!(await poll(() => owed.progress > progress, episode.limits.audit, episode.signal))) return false;
    return true;
  } finally {
    owed.clear();
  }
}

/** Whether the test has failed already, so that what may only be late could not make a known failure a new one. */
function isDecided({ findings, known, observed }: Episode, judgement: Judgement): boolean {
  const losses = findings.filter(({ anomaly }) => anomaly === "lost-write");
  const certain = sign([...losses, ...findingsFor(certainPartOf(judgement))], "", []);
  if (certain.length === 0) return false;
  return (
    certain.some((finding) => !observed.system.known.some((entry) => describes(entry, finding))) ||
    sign(findingsFor(latePartOf(judgement)), "", known).every((finding) => finding.known !== undefined)
  );
}

/**
 * A deposed primary may answer a stale read and then refuse all others, so that it can never show that it has caught up.
 * Its answers stop counting after `refusingMs`. Returns whether a node that has answered is on its way there.
 */
function withdrawDeposed(traffic: Traffic, keys: readonly Key[], refusingMs: number): boolean {
  if (!traffic.mustCatchUp) return false;
  const { refusals } = traffic.keys.owed;
  const deposed = refusals.lasting(refusingMs);
  for (const key of keys) key.withdrawFinalReads(deposed);
  const doubtful = refusals.lasting(0).filter((node) => !deposed.includes(node));
  return keys.some(({ finalReaders }) => finalReaders.some((node) => doubtful.includes(node)));
}

/** Reads and checks. While something that is wrong may only be late, those keys are read again, until time is up or the test `isDecided`. */
export async function readAndCheck(
  episode: Episode,
  traffic: Traffic,
  keys: readonly Key[],
): Promise<{ judgement: Judgement; wasRead: boolean }> {
  const limitMs = episode.limits.audit;
  let deadline: number | undefined;
  let judgement: Judgement | undefined;
  for (let [due, gapMs] = [keys, FIRST_REREAD_MS]; ; gapMs = Math.min(2 * gapMs, LAST_REREAD_MS)) {
    const wasRead = await readBack(episode, traffic, due);
    const isInDoubt = judgement !== undefined && withdrawDeposed(traffic, keys, limitMs / 2);
    judgement = carryingOver(judgement, await unlessAborted(checkOpenKeys(traffic), episode.signal));
    const violations = violationsOf(judgement);
    deadline ??= performance.now() + limitMs;
    const leftMs = deadline - performance.now();
    const isOver = leftMs <= (isInDoubt ? -limitMs : 0);
    if (!wasRead || violations.length === 0 || isOver) return { judgement, wasRead };
    if (isDecided(episode, judgement)) return { judgement: certainPartOf(judgement), wasRead };
    await sleep(leftMs > 0 ? Math.min(gapMs, leftMs) : gapMs, episode.signal);
    // One violation may stand for those of several keys.
    due = violations.some(({ count }) => count > 1)
      ? keys
      : keys.filter(({ name }) => violations.some(({ key }) => key === name));
  }
}
