// The workload's part in a test's verdict.

import { poll, sleep, unlessAborted } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import { HarnessError } from "../../base/errors.js";
import { complaint } from "../../journal/symptoms.js";
import type { Audit } from "../../system/model.js";
import { auditFinding } from "../audit/ruling.js";
import type { Episode } from "../judge/episode.js";
import { whyAuditDoesNotApply } from "../plan/applicability.js";
import { readAndCheck } from "./final-reads.js";
import { findingsFor, historyFindings } from "./history-findings.js";
import type { Traffic } from "./traffic.js";

const MAX_SEED = 2 ** 31;
const LEAST_PATIENCE_MS = 5000;
/** So many retired keys are read again after each test, while a file is damaged, and at the end of the run. */
export const OLD_KEYS = { afterTest: 8, afterDamage: 200, atEnd: 1000 };

function lastErrorOf({ lastError }: Traffic): string[] {
  return lastError ? [`the last error was: ${lastError}`] : [];
}

export function startWorkloads({ observed: { traffics }, draws }: Episode): void {
  for (const traffic of traffics) traffic.start(draws.between("workload", "value", 0, MAX_SEED));
}

/** Has the clients rest during `work`, if there are any. */
export function withoutTraffic<T>({ observed: { traffics } }: Episode, work: () => Promise<T>): Promise<T> {
  return traffics.reduce((inner, traffic) => () => traffic.resting(inner), work)();
}

/** If `work` drags on, the history is checked meanwhile. One that is wrong for certain ends the wait, which could only add a second failure. */
export async function watchingHistory(episode: Episode, work: () => Promise<void>): Promise<void> {
  const { traffics, system } = episode.observed;
  const over = new AbortController();
  const watch = async (): Promise<void> => {
    for (let ms = Math.max(LEAST_PATIENCE_MS, 2 * system.holdMs); ; ms *= 2) {
      await sleep(ms, over.signal);
      const findings = await Promise.all(traffics.filter(({ isRunning }) => isRunning).map(historyFindings));
      if (findings.flat().length > 0 && !over.signal.aborted) episode.fail(...findings.flat());
    }
  };
  watch().catch((error: unknown) => over.signal.aborted || episode.trouble(error));
  await work().finally(() => over.abort());
}

/** Those of these audits that bound an outage. Each waits for one that is not over, until it is or is too long. */
export async function auditService(episode: Episode, audits: readonly Audit[]): Promise<void> {
  await Promise.all(episode.observed.traffics.map((traffic) => auditOutages(episode, traffic, audits)));
}

async function auditOutages(episode: Episode, traffic: Traffic, audits: readonly Audit[]): Promise<void> {
  const { topology, system } = episode.observed;
  for (const audit of audits) {
    if (!traffic.isRunning || !audit.service || whyAuditDoesNotApply(audit, system)) continue;
    const [{ availability, keys }, { calls, withinMs }] = [traffic, audit.service];
    const { owed } = keys;
    const isTooLong = (): boolean => availability.unservedMs(calls) > withinMs;
    const [key] = keys.open;
    if (calls === "reads" && key && traffic.canRead) owed.add(key, false);
    // Nobody reads a set until now, so until now nobody has gone without.
    if (calls === "reads" && traffic.isEventual) availability.beginOwing(calls);
    await poll(
      () => isTooLong() || availability.isServed(calls) || !topology.hasQuorum,
      2 * withinMs,
      episode.signal,
    );
    owed.clear();
    const what = `${calls} stopped for more than ${formatDuration(withinMs)} with a quorum up`;
    if (isTooLong())
      throw episode.fail({
        ...auditFinding(audit.name, complaint("outage", what, calls), lastErrorOf(traffic)),
        timedOut: true,
      });
    episode.waits.note(`audit ${audit.name}`, availability.unservedMs(calls), withinMs);
  }
}

function unknown(episode: Episode, why: string, details: readonly string[] = []): Error {
  return episode.trouble(new HarnessError(`the history is unknown, as ${why}`), details);
}

/** Clients that have never been served may be at fault themselves. Once they have, the cluster is. */
function unavailable(episode: Episode, traffic: Traffic, symptom: "no-write" | "no-read"): Error {
  const what = symptom === "no-write" ? "no write succeeded" : "a key could not be read";
  const [why, details] = [`${what} in ${formatDuration(episode.limits.audit)}`, lastErrorOf(traffic)];
  if (!traffic.hasWorked) return unknown(episode, why, details);
  const message = `the cluster has a quorum and does not serve the workload ${traffic.workload.name}: ${why}`;
  return episode.fail({
    kind: "history",
    anomaly: "unavailable",
    symptom,
    values: [traffic.workload.name],
    message,
    details,
    timedOut: true,
  });
}

async function awaitWrite(episode: Episode, traffic: Traffic): Promise<void> {
  const isDone = (): boolean => traffic.availability.isServed("writes") || !traffic.isOwedService;
  if (!(await poll(isDone, episode.limits.audit, episode.signal)))
    throw unavailable(episode, traffic, "no-write");
}

/** In the middle of a test: the side with the quorum must serve, unless a fault is held on its own nodes or links. */
export async function requireService(episode: Episode): Promise<void> {
  const { cluster, traffics } = episode.observed;
  if (!cluster.faults.isDegraded) await Promise.all(traffics.map((traffic) => awaitWrite(episode, traffic)));
}

/** Returns whether its history is sound. */
async function judgeWorkload(episode: Episode, traffic: Traffic, oldKeys: number): Promise<boolean> {
  await awaitWrite(episode, traffic);
  if (!traffic.isOwedService) {
    // Nothing need succeed now, and the keys stay open until there is a quorum.
    const findings = await unlessAborted(historyFindings(traffic), episode.signal);
    episode.record(findings);
    return findings.length === 0;
  }
  if (traffic.canRead) traffic.keys.reopen(oldKeys);
  // The clients go on with new keys, while the old ones are read until all their writes show.
  if (traffic.isEventual) traffic.keys.retireLive();
  const retired = traffic.keys.open.filter(
    ({ isRetired, turns }) => isRetired && (traffic.canRead || turns === 0),
  );
  const { judgement, wasRead } = await readAndCheck(
    episode,
    traffic,
    traffic.isEventual ? retired : traffic.keys.open,
  );
  if (!wasRead) throw unavailable(episode, traffic, "no-read");
  if (judgement.verdict === "invalid") {
    episode.record(findingsFor(judgement));
    return false;
  }
  // The calls that were served since the last action may all have been judged already.
  const hasNoNews = traffic.hasWorked && !traffic.keys.operations.some(({ outcome }) => outcome === "ok");
  if (judgement.verdict === "unknown" && !hasNoNews) throw unknown(episode, judgement.why);
  traffic.hasWorked = true;
  traffic.retire(retired);
  return true;
}

/**
 * Checks what the clients have seen of each key that is still open, and of some old ones, and retires those that are
 * done with. So a failure is charged to the test that shows it, and no more than one test's operations are held.
 */
export async function judgeHistory(episode: Episode, oldKeys = OLD_KEYS.afterTest): Promise<void> {
  const running = episode.observed.traffics.filter(({ isRunning }) => isRunning);
  // A lost write takes longest to be sure of, and must not be cut off by another workload's finding.
  const areSound = await Promise.all(running.map((traffic) => judgeWorkload(episode, traffic, oldKeys)));
  if (areSound.includes(false)) throw episode.fail();
}
