// The workload's part in a test's verdict.
import { poll, unlessAborted } from "../../deadline.js";
import { formatDuration } from "../../duration.js";
import { HarnessError } from "../../errors.js";
import type { Violation } from "../../history/operation.js";
import { accountsOf, describeCall, describeClient } from "../../history/wording.js";
import type { Audit } from "../../system/model.js";
import { whyAuditDoesNotApply } from "../applicability.js";
import type { Episode } from "../episode.js";
import type { Finding } from "../events.js";
import { now, readOf } from "./caller.js";
import type { Traffic } from "./traffic.js";

const MAX_SEED = 2 ** 31;

function lastErrorOf({ lastError }: Traffic): string[] {
  return lastError ? [`the last error was: ${lastError}`] : [];
}

function findingsOf(violations: readonly Violation[]): Finding[] {
  return accountsOf(violations, "time").map(({ message, details, operations }) => ({
    ...{ kind: "history", message, details },
    calls: operations.map((one) => ({
      ...{ client: describeClient(one), call: describeCall(one), start: one.start },
      ...(one.outcome !== "unknown" && { end: one.end }),
      ...(one.aside && { aside: true }),
    })),
  }));
}

export function startWorkload({ rig: { traffic }, draws }: Episode): void {
  traffic?.start(draws.between("workload", "value", 0, MAX_SEED));
}

/** Has the clients rest during `work`, if there are any. */
export function withoutTraffic<T>({ rig: { traffic } }: Episode, work: () => Promise<T>): Promise<T> {
  return traffic ? traffic.resting(work) : work();
}

/** Those of these audits that bound an outage. Each waits for one that is not over, until it is or is too long. */
export async function auditService(episode: Episode, audits: readonly Audit[]): Promise<void> {
  const { traffic, topology, system } = episode.rig;
  for (const audit of audits) {
    if (!traffic?.isRunning || !audit.service || whyAuditDoesNotApply(audit, system)) continue;
    const [{ availability, owed, keys }, { calls, withinMs }] = [traffic, audit.service];
    const isTooLong = (): boolean => availability.unservedMs(calls) > withinMs;
    const [key] = keys.open;
    if (calls === "reads" && key && traffic.canRead) owed.set(key, now());
    // Nobody reads a set until now, so until now nobody has gone without.
    if (calls === "reads" && traffic.workload.type === "set") availability.beginOwing(calls);
    await poll(
      () => isTooLong() || availability.isServed(calls) || !topology.hasQuorum,
      2 * withinMs,
      episode.signal,
    );
    if (key) owed.delete(key);
    const what = `${calls} stopped for more than ${formatDuration(withinMs)} with a quorum up`;
    if (isTooLong())
      throw episode.fail({
        kind: "audit",
        message: `the audit "${audit.name}" does not hold: ${what}`,
        details: lastErrorOf(traffic),
        timedOut: true,
      });
    episode.waits.note(`audit ${audit.name}`, availability.unservedMs(calls), withinMs);
  }
}

/** Waits for a write to succeed and each key to be read. Returns what did not happen, if anything. */
async function readBack(episode: Episode, traffic: Traffic): Promise<string | undefined> {
  const { availability, owed, keys } = traffic;
  const soon = (isDone: () => boolean): Promise<boolean> =>
    poll(isDone, episode.limits.audit, episode.signal);
  if (!(await soon(() => availability.isServed("writes")))) return "no write succeeded";
  for (const key of traffic.canRead ? keys.open : []) owed.set(key, now());
  try {
    // Each key that is read earns the rest more time, as a long test may have left very many.
    for (let left = owed.size; left > 0; left = owed.size)
      if (!(await soon(() => owed.size < left))) return "a key could not be read";
    return undefined;
  } finally {
    owed.clear();
  }
}

/**
 * Checks what the clients have seen of each key that is still open, and retires those that are done with. So a failure
 * is charged to the test that shows it, and no more than one test's operations are held.
 */
export async function judgeHistory(episode: Episode): Promise<void> {
  const { traffic, topology } = episode.rig;
  if (!traffic?.isRunning) return;
  const { hasQuorum } = topology;
  const retired = hasQuorum ? traffic.keys.open.filter(({ isRetired }) => isRetired) : [];
  const lack = hasQuorum ? await readBack(episode, traffic) : undefined;
  const done = retired.filter(({ underWay }) => underWay.size === 0);
  const operations = traffic.keys.open.flatMap((key) => key.operations);
  // Without a quorum nothing need succeed, and the keys stay open until there is one.
  const isRead = ({ f, outcome }: (typeof operations)[number]): boolean =>
    outcome === "ok" && f === readOf(traffic.workload);
  if (!hasQuorum && !operations.some(isRead)) return;
  const judgement = await unlessAborted(traffic.checker.check(operations), episode.signal);
  if (judgement.verdict === "invalid") throw episode.fail(...findingsOf(judgement.violations));
  const why = lack
    ? `${lack} in ${formatDuration(episode.limits.audit)}`
    : judgement.verdict === "unknown" && judgement.why;
  if (why)
    throw episode.trouble(
      new HarnessError(`the history is unknown, as ${why}`),
      lack ? lastErrorOf(traffic) : [],
    );
  traffic.retire(done);
}
