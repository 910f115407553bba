import type { Node } from "../cluster/node.js";
import { poll, sleep } from "../deadline.js";
import { formatDuration } from "../duration.js";
import type { Audit } from "../system/model.js";
import type { Answer } from "./answers.js";
import { ask, describeAnswer } from "./answers.js";
import type { Ruling } from "./audit-rules.js";
import { ruleOnAnswers, sidesToAsk } from "./audit-rules.js";
import type { Episode } from "./episode.js";
import type { Finding } from "./events.js";

const VIGIL_GAP_MS = 100;

interface Round {
  readonly ruling: Ruling;
  readonly answers: readonly Answer[];
}

function limitOf(episode: Episode, audit: Audit): number {
  return audit.timeoutMs ?? episode.limits.audit;
}

async function askOnce(episode: Episode, audit: Audit, among: (node: Node) => boolean): Promise<Round> {
  const { system, topology } = episode.rig;
  const { run, expect, needsQuorum } = audit;
  if (run === undefined) return { ruling: { kind: "holds" }, answers: [] };
  const sides = topology.sides.map((side) => ({
    members: side.filter(among),
    quorate: side.length >= topology.quorumSize,
  }));
  const answered = await Promise.all(
    sidesToAsk(expect, needsQuorum, sides).map(async ({ members, quorate }) => ({
      quorate,
      members: await Promise.all(members.map((node) => ask(episode, run, node, limitOf(episode, audit)))),
    })),
  );
  return {
    ruling: ruleOnAnswers(expect, answered, system.quorum === "none"),
    answers: answered.flatMap(({ members }) => members),
  };
}

/** Nodes are not asked in the same instant, so a handover can look like two owners. Real ones last. */
async function askRound(episode: Episode, audit: Audit, among: (node: Node) => boolean): Promise<Round> {
  const first = await askOnce(episode, audit, among);
  const rivals = first.ruling.kind === "false" ? first.ruling.rivals : undefined;
  if (!rivals) return first;
  const again = await askOnce(episode, audit, among);
  const lasting = again.answers.filter(({ node, reply }) => reply === "yes" && rivals.includes(node));
  if (lasting.length > 1 || again.ruling.kind !== "false" || !again.ruling.rivals) return again;
  return { ...again, ruling: { kind: "unclear", why: "the owner changed while the nodes were asked" } };
}

function findingOf(audit: Audit, { ruling, answers }: Round, waitedMs?: number): Finding {
  const why = ruling.kind === "holds" ? "" : ruling.why;
  const waited = waitedMs === undefined ? "" : ` after ${formatDuration(waitedMs)}`;
  return {
    kind: "audit",
    message: `the audit "${audit.name}" does not hold${waited}: ${why}`,
    details: answers.map((answer) => `${answer.node}: ${describeAnswer(answer)}`),
    ...(waitedMs !== undefined && { timedOut: true }),
  };
}

/** Checks audits side by side. Each must come true before its deadline or, if `always`, never be false. */
export async function runAudits(episode: Episode, audits: readonly Audit[]): Promise<void> {
  const { seen, logger } = episode.rig;
  const check = async (audit: Audit): Promise<Finding[]> => {
    let last: Round | undefined;
    const holds = async (): Promise<boolean> => {
      // A node that is not ready by now is waiting for quorum, and cannot answer yet.
      last = await askRound(episode, audit, (node) => seen.isReady(node));
      if (last.ruling.kind === "false" && audit.when === "always") throw episode.fail(findingOf(audit, last));
      return last.ruling.kind === "holds";
    };
    const held = await poll(holds, limitOf(episode, audit), episode.signal);
    logger.debug({ audit: audit.name, held, answers: last?.answers.map(describeAnswer) }, "audit");
    return held || !last ? [] : [findingOf(audit, last, limitOf(episode, audit))];
  };
  const findings = (await Promise.all(audits.map(check))).flat();
  if (findings.length > 0) throw episode.fail(...findings);
}

/**
 * Asks an `always` audit over and over until the episode ends, so that it is also tried in the middle of a
 * fault. A node that was started, resumed or reconnected is left out until the cluster has settled: it cannot yet know
 * what it missed. A round during which anything was done to the cluster proves nothing, and is dropped.
 */
export async function keepVigil(episode: Episode, audit: Audit, until: AbortSignal): Promise<void> {
  const { cluster, seen, logger } = episode.rig;
  const isSteady = (node: Node): boolean =>
    seen.isReady(node) && !node.leaving && !seen.waking.has(node.name);
  // Leaving a node out can hide a second owner but never invent one. It could invent a missing owner.
  const canSpareNodes = audit.expect !== "exactly-one";
  let actions = 0;
  const count = (): void => void actions++;
  cluster.on("action", count);
  try {
    for (;;) {
      await sleep(VIGIL_GAP_MS, until);
      if (!canSpareNodes && !episode.rig.topology.up.every(isSteady)) continue;
      const before = actions;
      const round = await askRound(episode, audit, isSteady).catch((error: unknown) => {
        logger.debug({ err: error, audit: audit.name }, "a round between checkpoints had no answer");
      });
      if (round?.ruling.kind === "false" && actions === before && !until.aborted)
        episode.fail(findingOf(audit, round));
    }
  } catch (error) {
    if (!until.aborted) throw error;
  } finally {
    cluster.off("action", count);
  }
}
