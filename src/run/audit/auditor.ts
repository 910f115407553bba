import { groupBy } from "../../base/group-by.js";
import type { Node } from "../../cluster/node.js";
import type { Finding } from "../../journal/events.js";
import type { Audit } from "../../system/model.js";
import { electoratesOf, questionFor } from "../../system/system.js";
import type { Episode } from "../judge/episode.js";
import { whyAuditDoesNotApply } from "../plan/applicability.js";
import { type Answer, describeAnswer, quoteAnswers } from "./answers.js";
import { ask, pollNodes } from "./asking.js";
import { ruleOnAnswers, sidesToAsk } from "./audit-rules.js";
import { auditFinding, type Ruling, unclear } from "./ruling.js";

export interface Round {
  readonly ruling: Ruling;
  readonly answers: readonly Answer[];
}

export function limitOf(episode: Episode, audit: Audit): number {
  return audit.timeoutMs ?? episode.limits.audit;
}

/** The same audit with no interval, for the rounds that must tell whether two owners last. */
export function urgent(audit: Audit): Audit {
  return { ...audit, intervalMs: 0 };
}

export async function askOnce(
  episode: Episode,
  audit: Audit,
  among: (node: Node) => boolean,
): Promise<Round> {
  const { system, topology, cluster } = episode.observed;
  const { expect, needsQuorum } = audit;
  const isAskedDown = (node: Node): boolean => {
    const question = node.hasIdleMachine && among(node) ? questionFor(system, audit, node) : undefined;
    return typeof question === "object" && question.whenDown === true;
  };
  const dead = groupBy(cluster.nodes.filter(isAskedDown), ({ name }) => cluster.faults.sideOf(name));
  const sides = topology.sides.map((side) => {
    const key = cluster.faults.sideOf(side[0]?.name ?? "");
    const members = [...side.filter(among), ...(dead.get(key) ?? [])];
    dead.delete(key);
    return { members, quorate: topology.isQuorum(side) };
  });
  for (const members of dead.values()) sides.push({ members, quorate: false });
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
export async function askRound(
  episode: Episode,
  audit: Audit,
  among: (node: Node) => boolean,
): Promise<Round> {
  const first = await askOnce(episode, audit, among);
  const rivals = first.ruling.kind === "false" ? first.ruling.rivals : undefined;
  if (!rivals) return first;
  const again = await askOnce(episode, urgent(audit), among);
  if (again.ruling.kind !== "false" || !again.ruling.rivals) return again;
  if (again.ruling.rivals.filter((node) => rivals.includes(node)).length > 1) return again;
  return { ...again, ruling: unclear("handover", "the owner changed while the nodes were asked") };
}

export function findingOf(audit: Audit, { ruling, answers }: Round, waitedMs?: number): Finding {
  if (ruling.kind === "holds") throw new Error(`the audit ${audit.name} holds, so it has no finding`);
  const details = [
    ...answers.map((answer) => `${answer.node}: ${describeAnswer(answer)}`),
    // Nodes that are wrong tend to be so in the same way.
    ...(answers.find((answer) => answer.details?.length)?.details ?? []),
  ];
  const blamed = answers.filter(({ node }) => ruling.blamed?.includes(node));
  return auditFinding(audit.name, { ...ruling, why: ruling.why + quoteAnswers(blamed) }, details, waitedMs);
}

/** Those of these audits that apply and put a question to nodes. */
export function askingAudits({ observed }: Episode, audits: readonly Audit[]): Audit[] {
  const electorates = electoratesOf(observed.system).map((roles) => roles.map(({ name }) => name));
  return (
    audits
      .filter((audit) => !audit.builtIn && !audit.service && !whyAuditDoesNotApply(audit, observed.system))
      // Roles that each have a leader of their own are no rivals.
      .flatMap((audit) =>
        audit.probe === "leader" && !audit.roles ? electorates.map((roles) => ({ ...audit, roles })) : audit,
      )
  );
}

/** Checks audits side by side. Each must come true before its deadline or, if `always`, never be false. */
export async function runAudits(episode: Episode, audits: readonly Audit[]): Promise<void> {
  const { logger } = episode.observed;
  const check = async (audit: Audit): Promise<Finding[]> => {
    let last: Round | undefined;
    const holds = async (): Promise<boolean> => {
      // A node that is not ready by now is waiting for quorum, and cannot answer yet.
      last = await askRound(episode, audit, (node) => node.isReady || node.state === "down");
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
