// The workload's part in a test's verdict.
import { poll, sleep, unlessAborted } from "../../deadline.js";
import { formatDuration } from "../../duration.js";
import { HarnessError } from "../../errors.js";
import type { Judgement, Violation } from "../../history/operation.js";
import { accountsOf, describeCall, describeClient } from "../../history/wording.js";
import type { Audit } from "../../system/model.js";
import { whyAuditDoesNotApply } from "../applicability.js";
import type { Episode } from "../episode.js";
import type { Finding } from "../events.js";
import { now } from "./caller.js";
import type { Traffic } from "./traffic.js";

const MAX_SEED = 2 ** 31;
const FIRST_REREAD_MS = 50;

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

/** Has each key read. Returns whether that was done. */
async function readBack(episode: Episode, { owed, keys, canRead }: Traffic): Promise<boolean> {
  for (const key of canRead ? keys.open : []) owed.set(key, now());
  try {
    // Each key that is read earns the rest more time, as a long test may have left very many.
    for (let left = owed.size; left > 0; left = owed.size)
      if (!(await poll(() => owed.size < left, episode.limits.audit, episode.signal))) return false;
    return true;
  } finally {
    owed.clear();
  }
}

function checkOpenKeys({ checker, keys }: Traffic): Promise<Judgement> {
  return checker.check(keys.operations);
}

function violationsOf(judgement: Judgement): readonly Violation[] {
  return judgement.verdict === "invalid" ? judgement.violations : [];
}

/** What is wrong already, where the keys cannot be read once more. So no element counts as lost yet. */
export async function historyFindings(traffic: Traffic): Promise<Finding[]> {
  return findingsOf(violationsOf(await checkOpenKeys(traffic)).filter(({ sort }) => sort !== "lost"));
}

/** Reads and checks. A set need not show an element at once, so it is read again until it does or time is up. */
async function readAndCheck(
  episode: Episode,
  traffic: Traffic,
): Promise<{ judgement: Judgement; wasRead: boolean }> {
  const attempt = async (): Promise<{ judgement: Judgement; wasRead: boolean }> => {
    const wasRead = await readBack(episode, traffic);
    return { wasRead, judgement: await unlessAborted(checkOpenKeys(traffic), episode.signal) };
  };
  if (traffic.workload.type !== "set") return attempt();
  return traffic.resting(async () => {
    let last = await attempt();
    const mayMend = (): boolean =>
      last.wasRead && violationsOf(last.judgement).some(({ sort }) => sort === "lost");
    const deadline = performance.now() + episode.limits.audit;
    for (let gapMs = FIRST_REREAD_MS; mayMend() && performance.now() < deadline; gapMs *= 2) {
      await sleep(Math.min(gapMs, deadline - performance.now()), episode.signal);
      last = await attempt();
    }
    return last;
  });
}

/**
 * Checks what the clients have seen of each key that is still open, and retires those that are done with. So a failure
 * is charged to the test that shows it, and no more than one test's operations are held.
 */
export async function judgeHistory(episode: Episode): Promise<void> {
  const { traffic, topology } = episode.rig;
  if (!traffic?.isRunning) return;
  if (!topology.hasQuorum) {
    // Nothing need succeed now, and the keys stay open until there is a quorum.
    const findings = await unlessAborted(historyFindings(traffic), episode.signal);
    if (findings.length > 0) throw episode.fail(...findings);
    return;
  }
  const unknown = (why: string, details: readonly string[] = []): Error =>
    episode.trouble(new HarnessError(`the history is unknown, as ${why}`), details);
  const limit = formatDuration(episode.limits.audit);
  if (!(await poll(() => traffic.availability.isServed("writes"), episode.limits.audit, episode.signal)))
    throw unknown(`no write succeeded in ${limit}`, lastErrorOf(traffic));
  const retired = traffic.keys.open.filter(({ isRetired }) => isRetired);
  const { judgement, wasRead } = await readAndCheck(episode, traffic);
  if (!wasRead) throw unknown(`a key could not be read in ${limit}`, lastErrorOf(traffic));
  if (judgement.verdict === "invalid") throw episode.fail(...findingsOf(judgement.violations));
  if (judgement.verdict === "unknown") throw unknown(judgement.why);
  traffic.retire(retired.filter(({ underWay }) => underWay.size === 0));
}
