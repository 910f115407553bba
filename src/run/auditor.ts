import type { Node } from "../cluster/node.js";
import { sleep } from "../deadline.js";
import { formatDuration } from "../duration.js";
import type { Audit } from "../system/model.js";
import { questionFor } from "../system/model.js";
import type { Answer } from "./answers.js";
import { ask, describeAnswer, pollNodes } from "./answers.js";
import { whyAuditDoesNotApply } from "./applicability.js";
import type { Ruling } from "./audit-rules.js";
import { ruleOnAnswers, safetyOf, sidesToAsk } from "./audit-rules.js";
import type { Episode } from "./episode.js";
import type { Finding } from "./events.js";
import type { Observations } from "./observations.js";

const VIGIL_GAP_MS = 100;
/** A vigil rests for so many times as long as a round took, so that its questions do not slow the nodes. */
const VIGIL_RESTS = 8;
const MAX_VIGIL_GAP_MS = 2000;

interface Round {
  readonly ruling: Ruling;
  readonly answers: readonly Answer[];
}

function limitOf(episode: Episode, audit: Audit): number {
  return audit.timeoutMs ?? episode.limits.audit;
}

async function askOnce(episode: Episode, audit: Audit, among: (node: Node) => boolean): Promise<Round> {
  const { system, topology } = episode.rig;
  const { expect, needsQuorum } = audit;
  const sides = topology.sides.map((side) => ({
    members: side.filter(among),
    quorate: topology.isQuorum(side),
  }));
  const put = (node: Node): Promise<Answer>[] => {
    const question = questionFor(system, audit, node);
    return question === undefined ? [] : [ask(episode, question, node, limitOf(episode, audit))];
  };
  const answered = await Promise.all(
    sidesToAsk(expect, needsQuorum, sides).map(async ({ members, quorate }) => ({
      quorate,
      members: await Promise.all(members.flatMap(put)),
    })),
  );
  return {
    ruling: ruleOnAnswers(expect, answered, topology.needsNoQuorum),
    answers: answered.flatMap(({ members }) => members),
  };
}

/** Nodes are not asked in the same instant, so a handover can look like two owners. Real ones last. */
async function askRound(episode: Episode, audit: Audit, among: (node: Node) => boolean): Promise<Round> {
  const first = await askOnce(episode, audit, among);
  const rivals = first.ruling.kind === "false" ? first.ruling.rivals : undefined;
  if (!rivals) return first;
  const again = await askOnce(episode, audit, among);
  if (again.ruling.kind !== "false" || !again.ruling.rivals) return again;
  if (again.ruling.rivals.filter((node) => rivals.includes(node)).length > 1) return again;
  return { ...again, ruling: { kind: "unclear", why: "the owner changed while the nodes were asked" } };
}

function findingOf(audit: Audit, { ruling, answers }: Round, waitedMs?: number): Finding {
  const why = ruling.kind === "holds" ? "" : ruling.why;
  const waited = waitedMs === undefined ? "" : ` after ${formatDuration(waitedMs)}`;
  return {
    kind: "audit",
    message: `the audit "${audit.name}" does not hold${waited}: ${why}`,
    details: [
      ...answers.map((answer) => `${answer.node}: ${describeAnswer(answer)}`),
      // Nodes that are wrong tend to be so in the same way.
      ...(answers.find(({ details }) => details?.length)?.details ?? []),
    ],
    ...(waitedMs !== undefined && { timedOut: true }),
  };
}

/** Those of these audits that apply and put a question to nodes. */
export function askingAudits({ rig }: Episode, audits: readonly Audit[]): Audit[] {
  return audits.filter((audit) => !audit.vital && !audit.service && !whyAuditDoesNotApply(audit, rig.system));
}

/** What these audits forbid at all times. One that asks for exactly one in the end may allow two for a while. */
function safetyAudits(episode: Episode, audits: readonly Audit[]): Audit[] {
  return askingAudits(episode, audits).flatMap((audit) => {
    const expect = audit.when === "always" ? safetyOf(audit.expect) : undefined;
    return expect ? { ...audit, expect } : [];
  });
}

/** Under a turbulent fault: nothing is owed but that nothing is in two places. */
export async function auditSafety(episode: Episode): Promise<void> {
  const { system, topology, seen } = episode.rig;
  for (const audit of topology.needsNoQuorum ? [] : safetyAudits(episode, system.audits)) {
    const round = await askRound(episode, audit, (node) => isSteady(seen, node));
    if (round.ruling.kind === "false") throw episode.fail(findingOf(audit, round));
  }
}

/**
 * Nodes that need no quorum rightly have an owner on each side, and one of those has to hear of the other before
 * it can give way. So after they meet again, that may take up to an audit's limit. The audit then has its say.
 */
export async function awaitMerging(episode: Episode, audits: readonly Audit[]): Promise<void> {
  const { topology, seen } = episode.rig;
  if (!topology.needsNoQuorum || seen.waking.size === 0) return;
  const merge = async (audit: Audit): Promise<void> => {
    const hasNoRivals = async (): Promise<boolean> => {
      const { ruling } = await askOnce(episode, audit, (node) => node.isReady);
      return ruling.kind !== "false" || !ruling.rivals;
    };
    await pollNodes(episode, hasNoRivals, limitOf(episode, audit));
  };
  await Promise.all(safetyAudits(episode, audits).map(merge));
}

function isSteady(seen: Observations, node: Node): boolean {
  return node.isReady && !node.leaving && !seen.waking.has(node.name);
}

/** Checks audits side by side. Each must come true before its deadline or, if `always`, never be false. */
export async function runAudits(episode: Episode, audits: readonly Audit[]): Promise<void> {
  const { logger } = episode.rig;
  const check = async (audit: Audit): Promise<Finding[]> => {
    let last: Round | undefined;
    const holds = async (): Promise<boolean> => {
      // A node that is not ready by now is waiting for quorum, and cannot answer yet.
      last = await askRound(episode, audit, (node) => node.isReady);
      const isFinal = audit.when === "always" || audit.validates;
      if (last.ruling.kind === "false" && isFinal) throw episode.fail(findingOf(audit, last));
      return last.ruling.kind === "holds";
    };
    const startedAt = performance.now();
    const held = await pollNodes(episode, holds, limitOf(episode, audit));
    if (held)
      episode.waits.note(`audit ${audit.name}`, performance.now() - startedAt, limitOf(episode, audit));
    logger.debug({ audit: audit.name, held, answers: last?.answers.map(describeAnswer) }, "audit");
    return held || !last ? [] : [findingOf(audit, last, limitOf(episode, audit))];
  };
  const findings = (await Promise.all(askingAudits(episode, audits).map(check))).flat();
  if (findings.length > 0) throw episode.fail(...findings);
}

/**
 * Asks an `always` audit over and over until the episode ends, so that it is also tried in the middle of a
 * fault. A node that was started, resumed or reconnected is left out until the cluster has settled: it cannot yet know
 * what it missed. A round during which anything was done to the cluster proves nothing, and is dropped.
 */
export async function keepVigil(episode: Episode, audit: Audit, until: AbortSignal): Promise<void> {
  const { cluster, topology, seen, logger } = episode.rig;
  const steady = (node: Node): boolean => isSteady(seen, node);
  // Leaving a node out can hide a second owner but never invent one. It could invent a missing owner.
  const canSpareNodes = audit.expect !== "exactly-one";
  let actions = 0;
  const count = (): void => void actions++;
  cluster.on("action", count);
  try {
    for (let gapMs = VIGIL_GAP_MS; ; ) {
      await sleep(gapMs, until);
      if (!canSpareNodes && !topology.running.every(steady)) continue;
      // Nodes that need no quorum may each go their own way, and there are no sides to tell them apart by.
      if (topology.needsNoQuorum && cluster.faults.isTurbulent) continue;
      const [before, startedAt] = [actions, performance.now()];
      const round = await askRound(episode, audit, steady).catch((error: unknown) => {
        logger.debug({ err: error, audit: audit.name }, "a round between checkpoints had no answer");
      });
      gapMs = Math.min(
        MAX_VIGIL_GAP_MS,
        Math.max(VIGIL_GAP_MS, VIGIL_RESTS * (performance.now() - startedAt)),
      );
      if (round?.ruling.kind === "false" && actions === before && !until.aborted)
        episode.fail(findingOf(audit, round));
    }
  } catch (error) {
    if (!until.aborted) throw error;
  } finally {
    cluster.off("action", count);
  }
}
