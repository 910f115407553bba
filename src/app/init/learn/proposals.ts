// From a finished study to the keys of a description.

import { formatDuration } from "../../../base/duration.js";
import type { Role, System } from "../../../system/system.js";
import { AT_ONCE, type Entry, type Value } from "../draft.js";
import { confirmedLeader, leaderCandidates } from "./leader.js";
import { isToldByAll, lossOfConnections, peerCandidates } from "./peers.js";
import { readyCandidates } from "./ready.js";
import { type Action, matcherOf, type Stretch, type Study, subjectsOf } from "./study.js";

/** A time limit is to be so many times the longest wait that was seen. */
const MARGIN = 3;

export interface Proposals {
  readonly entries: Entry[];
  readonly notes: string[];
}

export interface RoleStudy {
  readonly study: Study;
  readonly role: Role;
  /** Where its keys go. */
  readonly path: readonly string[];
  readonly isGuessed: boolean;
  /** Whether the `ready` that it has was met at every start. */
  readonly wasReady: boolean;
  readonly hasOwnQuorum: boolean;
}

function stretchOf({ study, role }: RoleStudy, wanted: Action): Stretch | undefined {
  const names = subjectsOf(study, role.name).map(({ name }) => name);
  return study.stretches.find(({ action, targets }) => action === wanted && names.includes(targets[0] ?? ""));
}

function comesAlone(of: RoleStudy, pattern: string): boolean | undefined {
  const [alone, matches] = [stretchOf(of, "alone"), matcherOf(pattern)];
  return alone?.lines.some((line) => alone.targets.includes(line.node ?? "") && matches(line));
}

function signal({ path }: RoleStudy, name: string, value: Value, comment: string): Entry {
  return { path: [...path, "signals", name], value, comment };
}

function proposeReady(of: RoleStudy): Proposals {
  if (!of.isGuessed) return { entries: [], notes: [] };
  const [ready] = readyCandidates(of.study, of.role.name);
  const hasPort = of.wasReady && of.role.signals.ready?.probe?.way === "port";
  if (hasPort && !ready?.isClear)
    return { entries: [], notes: ["no line says that a node is ready, so its open port is used instead."] };
  if (!ready) {
    const note =
      "no line follows every start, so a node counts as ready at once. Give ready a port, http or run probe.";
    return { entries: [signal(of, "ready", AT_ONCE, "ready at once; better, a probe")], notes: [note] };
  }
  const { pattern, isClear } = ready;
  const value = comesAlone(of, pattern) === false ? { pattern, needsQuorum: true } : pattern;
  return {
    entries: [signal(of, "ready", value, "logged by a node that starts")],
    notes: isClear
      ? []
      : ["no line clearly says that a node is ready, so ready is the last line that every start logs."],
  };
}

function proposePeers(of: RoleStudy): Proposals {
  const { study, role } = of;
  const peers = subjectsOf(study, role.name);
  if (role.signals.peerLost || role.signals.peerUp || role.passive || peers.length < 2)
    return { entries: [], notes: [] };
  const [{ peerLost, peerUp } = {}] = peerCandidates(study, role.name);
  if (!peerLost) {
    const loud = lossOfConnections(study, role.name);
    const why = loud
      ? `/${loud}/ follows a stop or a kill, but not each fault that closes no connection`
      : "no line tells of each loss of a peer";
    return { entries: [], notes: [`${why}, so there is no peerLost. A probe for peerUp can stand in.`] };
  }
  const [desert, atBoot] = [stretchOf(of, "desert"), study.stretches[0]];
  const needsQuorum = desert && !isToldByAll(peerLost, peers, desert);
  const entries = [
    signal(of, "peerLost", needsQuorum ? { pattern: peerLost, needsQuorum } : peerLost, "by each other node"),
  ];
  if (peerUp && atBoot) {
    const greets = peers.every(({ name }) => isToldByAll(peerUp, peers, { ...atBoot, targets: [name] }));
    const options = { ...(needsQuorum && { needsQuorum }), ...(!greets && { onlyAfterLoss: true }) };
    entries.push(
      signal(
        of,
        "peerUp",
        greets && !needsQuorum ? peerUp : { pattern: peerUp, ...options },
        "when it is back",
      ),
    );
  }
  return { entries, notes: peerUp ? [] : ["no line tells of each return of a peer, so there is no peerUp."] };
}

function whyNoLeader({ study, role }: RoleStudy): string[] {
  const [likeliest] = leaderCandidates({ ...study, stretches: study.stretches.slice(0, 1) }, role.name);
  return likeliest && !role.probes.leader
    ? [
        `/${likeliest.pattern}/ sounds like a leader's line, but the experiments did not confirm it or any other, so there is no leader signal. Add probes.leader.`,
      ]
    : [];
}

function proposeLeader(of: RoleStudy): Proposals {
  const { study, role, path } = of;
  if (role.signals.leader) return { entries: [], notes: [] };
  const leader = confirmedLeader(study, role.name);
  if (!leader) return { entries: [], notes: whyNoLeader(of) };
  const entries = [signal(of, "leader", leader.pattern, "by the node that takes over")];
  if (!of.hasOwnQuorum && comesAlone(of, leader.pattern))
    entries.push({ path: [...path, "quorum"], value: "none", comment: "a node that was alone took over" });
  const isUnsure = leader.wasContested && !role.probes.leader;
  return {
    entries,
    notes: isUnsure ? ["two nodes took over at once, so add probes.leader to say which leads."] : [],
  };
}

export function proposeSignals(of: RoleStudy): Proposals {
  const parts = [proposeReady(of), proposePeers(of), proposeLeader(of)];
  const about = of.path.length > 0 ? `${of.role.name}: ` : "";
  return {
    entries: parts.flatMap(({ entries }) => entries),
    notes: parts.flatMap(({ notes }) => notes.map((note) => about + note)),
  };
}

/** A longer time limit, if a takeover came close to the present one. */
export function proposeTimeout(study: Study, { roles, limits }: System): Entry[] {
  const slowestMs = Math.max(
    0,
    ...roles.flatMap(({ name }) => confirmedLeader(study, name)?.takeoversMs ?? []),
  );
  if (MARGIN * slowestMs <= limits.detect) return [];
  const value = `${Math.ceil((MARGIN * slowestMs) / 10_000) * 10}s`;
  return [
    {
      path: ["timeout"],
      value: { detect: value, settle: value, audit: value },
      comment: `a takeover took ${formatDuration(slowestMs)}`,
    },
  ];
}
