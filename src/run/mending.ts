// After a failure: whether the cluster can carry on as it is, and the attempt to bring it back to health.
import { allFinished } from "../deadline.js";
import type { Episode } from "./episode.js";
import type { FailureKind, Outcome } from "./events.js";
import { expectLines } from "./expecting.js";
import { finish, heal } from "./recovery.js";
import type { Rig } from "./rig.js";
import { signatureOf } from "./signature.js";

/** After these, the cluster has already been seen not to come right, or to hold wrong data. */
const BEYOND_MENDING: readonly FailureKind[] = ["history", "unsettled", "audit"];

export function canBeMended({ system, cluster }: Rig, { findings }: Outcome): boolean {
  return (
    !findings.some(({ kind }) => BEYOND_MENDING.includes(kind)) &&
    !cluster.faults.active.some(({ discard }) => discard) &&
    !cluster.nodes.some(({ mayFail }) => mayFail) &&
    cluster.nodes.length === system.members.length
  );
}

/** Undoes every fault and starts every node, and the cluster must then pass a checkpoint. */
export async function mend(episode: Episode): Promise<void> {
  const { cluster, owed } = episode.rig;
  await heal(episode);
  const down = cluster.nodes.filter(({ state }) => state === "down");
  await expectLines(episode, owed.back(...down), () =>
    episode.act(allFinished(down.map((node) => node.start()))),
  );
  await finish(episode, []);
}

/**
 * A cluster that has just failed owes no recovery, so one that does not come is only the reason for a rebuild.
 * But an Oh Darn or an exit counts at any time, unless it is that same failure going on.
 */
export function excuseUnmended(episode: Episode, failure: Outcome): void {
  const [first] = [...episode.findings, ...episode.errors.splice(0)];
  const old = new Set(failure.findings.map((finding) => signatureOf(finding)));
  episode.findings = episode.findings.filter(
    (finding) => ["oh-darn", "exit"].includes(finding.kind) && !old.has(signatureOf(finding)),
  );
  if (first) episode.skip(`it did not recover: ${first.message}`, false);
}
