// Audits between checkpoints: what must always hold, and how long two nodes lead or own at once.

import { sleep } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import type { Node } from "../../cluster/node.js";
import type { Audit } from "../../system/model.js";
import type { Episode } from "../judge/episode.js";
import type { Observations } from "../observe/observations.js";
import { ruleOnAnswers, safetyOf, sidesToAsk } from "./audit-rules.js";
import { askingAudits, askOnce, askRound, findingOf, type Round, urgent } from "./auditor.js";

const GAP_MS = { least: 100, most: 2000 };
/** The loop rests for so many times as long as a round took, so that its questions do not slow the nodes. */
const RESTS = 8;
const OVERLAP_GAP_MS = 50;
const WAKING: readonly string[] = ["resume", "heal"];

function isAwake(node: Node): boolean {
  return node.isReady && !node.leaving;
}

function isSteady(seen: Observations, node: Node): boolean {
  return isAwake(node) && !seen.waking.has(node.name);
}

/** The part of each audit that forbids a second owner. `when: eventually` allows one for a while. */
function safetyAudits(episode: Episode, audits: readonly Audit[]): Audit[] {
  return askingAudits(episode, audits).flatMap((audit) => {
    const expect = audit.when === "eventually" ? undefined : safetyOf(audit.expect);
    return expect ? { ...audit, expect } : [];
  });
}

function rivalsIn({ ruling }: Round): readonly string[] {
  return (ruling.kind === "false" && ruling.rivals) || [];
}

/**
 * A node that was started, resumed or reconnected needs a moment to learn what it missed. Asks until it has, and fails
 * the episode if that takes too long. An overlap counts from the end of its first round to the start of its last.
 */
async function followOverlap(episode: Episode, audit: Audit): Promise<void> {
  const { system, topology, cluster } = episode.observed;
  const limitMs = audit.overlapMs ?? system.overlapMs;
  let first: { readonly rivals: readonly string[]; readonly at: number } | undefined;
  // Nodes that need no quorum may each go their own way, and there are no sides to tell them apart by.
  while (!(topology.needsNoQuorum && cluster.faults.isTurbulent)) {
    const startedAt = performance.now();
    const round = await askOnce(episode, urgent(audit), isAwake);
    const rivals = rivalsIn(round);
    if (rivals.length === 0) return;
    const lasting = rivals.filter((node) => first?.rivals.includes(node));
    if (!first || lasting.length < 2) first = { rivals, at: performance.now() };
    else {
      const ms = Math.round(startedAt - first.at);
      episode.overlapMs = Math.max(episode.overlapMs ?? 0, ms);
      if (ms > limitMs) {
        const finding = findingOf(audit, round);
        const why = `This lasted for more than ${formatDuration(limitMs)} after a start, a resume or a heal. The key overlap can allow more.`;
        throw episode.fail({ ...finding, details: [...finding.details, why], timedOut: true });
      }
    }
    await sleep(OVERLAP_GAP_MS, episode.signal);
  }
}

/** Under a turbulent fault: nothing is owed but that nothing is in two places. */
export async function auditSafety(episode: Episode): Promise<void> {
  const { system, topology, seen } = episode.observed;
  const always = system.audits.filter(({ when }) => when === "always");
  for (const audit of topology.needsNoQuorum ? [] : safetyAudits(episode, always)) {
    const round = await askRound(episode, audit, (node) => isSteady(seen, node));
    if (round.ruling.kind === "false") throw episode.fail(findingOf(audit, round));
  }
}

/** Gives the nodes that have woken the time that they are allowed to give way in. */
export async function awaitMerging(episode: Episode, audits: readonly Audit[]): Promise<void> {
  if (episode.observed.seen.waking.size === 0) return;
  await Promise.all(safetyAudits(episode, audits).map((audit) => followOverlap(episode, audit)));
}

/** The ruling on those answers that still speak for the cluster, after something was done to these nodes. */
function withoutTouched(
  { observed: { topology } }: Episode,
  audit: Audit,
  round: Round,
  touched: ReadonlySet<string>,
): Round {
  if (touched.size === 0) return round;
  const sides = topology.sides.map((side) => ({
    quorate: topology.isQuorum(side),
    members: round.answers.filter(({ node }) => !touched.has(node) && side.some(({ name }) => name === node)),
  }));
  const rule = safetyOf(audit.expect) ?? audit.expect;
  const ruling = ruleOnAnswers(rule, sidesToAsk(rule, audit.needsQuorum, sides), topology.needsNoQuorum);
  return { ...round, ruling };
}

/** One round. Of the nodes that are waking, it asks only whether they are a second owner. */
async function look(episode: Episode, audit: Audit, touched: ReadonlySet<string>): Promise<void> {
  const { topology, seen, cluster } = episode.observed;
  const steady = (node: Node): boolean => isSteady(seen, node);
  const [safety] = topology.running.every(steady) ? [] : safetyAudits(episode, [audit]);
  if (audit.when !== "always" && !safety) return;
  // Leaving a node out can hide a second owner but never invent one. It could invent a missing owner.
  const asked = safety ?? audit;
  const round = withoutTouched(
    episode,
    asked,
    await askRound(episode, asked, safety ? isAwake : steady),
    touched,
  );
  if (round.ruling.kind !== "false" || (topology.needsNoQuorum && cluster.faults.isTurbulent)) return;
  const steadyRivals = rivalsIn(round).filter((name) => !seen.waking.has(name));
  if (safety && steadyRivals.length < 2) await followOverlap(episode, safety);
  else if (audit.when === "always") episode.fail(findingOf(audit, round));
}

/** The audits that are asked between checkpoints too. */
export function continuousAudits(episode: Episode, audits: readonly Audit[]): Audit[] {
  return askingAudits(episode, audits).filter(
    ({ when, expect }) => when === "always" || (!when && safetyOf(expect)),
  );
}

/** Asks an audit over and over, so that it is also tried in the middle of a fault. A round that has begun is ended. */
export async function auditContinuously(episode: Episode, audit: Audit, until: AbortSignal): Promise<void> {
  const { cluster, topology, logger } = episode.observed;
  const touched = new Set<string>();
  let isUrgent = false;
  const onAction = ({ name }: Node, action: string): void => {
    touched.add(name);
    isUrgent ||= WAKING.includes(action);
  };
  const readyCount = (): number => topology.running.filter(isAwake).length;
  cluster.on("action", onAction);
  try {
    for (let restMs = 0; ; ) {
      // The moment after a node has woken is when two owners are likeliest, so it ends the rest.
      const [restUntil, ready] = [performance.now() + restMs, readyCount()];
      do await sleep(GAP_MS.least, until);
      while (performance.now() + GAP_MS.least < restUntil && !isUrgent && readyCount() <= ready);
      if (topology.needsNoQuorum && cluster.faults.isTurbulent) continue;
      const startedAt = performance.now();
      touched.clear();
      isUrgent = false;
      await look(episode, audit, touched).catch((error: unknown) => {
        logger.debug({ err: error, audit: audit.name }, "a round between checkpoints had no answer");
      });
      restMs = Math.min(GAP_MS.most, RESTS * (performance.now() - startedAt));
    }
  } catch (error) {
    if (!until.aborted) throw error;
  } finally {
    cluster.off("action", onAction);
  }
}
