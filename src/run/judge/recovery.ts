// After a failure: whether the cluster can carry on as it is, and the attempt to bring it back to health.

import { allFinished } from "../../base/deadline.js";
import type { FailureKind, Finding, Judged, Outcome } from "../../journal/events.js";
import { nameOf } from "../../journal/problems.js";
import { sign, signatureOf } from "../../journal/signature.js";
import { runAudits } from "../audit/auditor.js";
import { auditMachines } from "../audit/machine-audits.js";
import type { ObservedCluster } from "../observe/observed-cluster.js";
import { expectLines } from "../test-api/expecting.js";
import { judgeHistory, withoutTraffic } from "../workload/judging.js";
import { endTest, heal } from "./end-of-test.js";
import type { Episode } from "./episode.js";
import { awaitRest } from "./settling.js";

/** After these, the cluster has already been seen not to come right, or to hold wrong data. */
const UNRECOVERABLE: readonly FailureKind[] = ["history", "unsettled", "audit"];

export function canRecover({ system, cluster }: ObservedCluster, { findings }: Outcome): boolean {
  return (
    !findings.some(({ kind }) => UNRECOVERABLE.includes(kind)) &&
    !cluster.faults.active.some(({ discard }) => discard) &&
    !cluster.nodes.some(({ name }) => cluster.excuses.mayFail(name)) &&
    cluster.nodes.length === system.members.length
  );
}

/** Undoes every fault and starts every node, and the cluster must then pass a checkpoint. */
export async function recover(episode: Episode): Promise<void> {
  const { cluster, owed } = episode.observed;
  await heal(episode);
  const down = cluster.nodes.filter(({ state }) => state === "down");
  await expectLines(episode, owed.back(...down), () =>
    episode.act(allFinished(down.map((node) => node.start()))),
  );
  await endTest(episode, []);
}

/** The checks that a failure cut off, each by itself, so that one that fails in a known way does not end the others. */
export function checksLeftAfter(
  { system }: ObservedCluster,
  { findings }: Outcome,
): ((episode: Episode) => Promise<void>)[] {
  const hasFailed = (kind: FailureKind): boolean => findings.some((finding) => finding.kind === kind);
  const audits = system.audits.filter(
    ({ name, validates }) => !validates && !findings.some(({ audit }) => audit === name),
  );
  return [
    heal,
    ...(hasFailed("unsettled") ? [] : [awaitRest]),
    ...(hasFailed("history") ? [] : [judgeHistory]),
    ...audits.map(
      (audit) => (episode: Episode) => withoutTraffic(episode, () => runAudits(episode, [audit])),
    ),
    auditMachines,
  ];
}

/**
 * A cluster that does not recover after a failure is rebuilt, and that is not counted as another failure. A new Oh Darn,
 * exit or wrong history does count. After a known failure the run may still be green, so every unknown finding counts.
 */
export function excuseFailedRecovery(episode: Episode, failure: Judged): void {
  const findings = sign(episode.findings, nameOf(failure), episode.known);
  const old = new Set(failure.findings.map((finding) => signatureOf(finding)));
  const isNews = (finding: Finding): boolean =>
    failure.known !== undefined ||
    (["oh-darn", "exit", "history"].includes(finding.kind) && !old.has(signatureOf(finding)));
  episode.findings = findings.filter((finding) => finding.known === undefined && isNews(finding));
  if (findings[0]) episode.skip(`it did not recover: ${findings[0].message}`, false);
}
