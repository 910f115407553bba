// What a cluster still has to say after a brief fault, for which the test itself could expect no line.

import type { Node } from "../cluster/node.js";
import { poll } from "../deadline.js";
import { formatDuration } from "../duration.js";
import { hasProbe, hasSignal, roleOf } from "../system/model.js";
import type { Pair } from "./acquaintance.js";
import { pairOf } from "./acquaintance.js";
import type { Episode } from "./episode.js";
import { expectLines } from "./expecting.js";
import type { Owed } from "./owed-lines.js";
import type { Rig } from "./rig.js";

/** A restarted node that nobody has greeted is given so many times the system's `hold` to be missed. */
const HOLDS_TO_BE_MISSED = 2;

function pendingPairs({ system, topology, seen }: Rig): Pair[] {
  const awaited = (observer: Node, peer: Node): Pair[] => {
    const { peerUp } = roleOf(system, peer).signals;
    const pair = pairOf(system, observer, peer);
    if (pair && !peerUp && seen.acquaintance.isPending(pair)) seen.acquaintance.hear(pair, "assumed");
    return pair && seen.acquaintance.isPending(pair, peerUp?.onlyAfterLoss) ? [pair] : [];
  };
  if (!hasSignal(system, "peerUp") && !hasSignal(system, "peerLost")) return [];
  return topology.sides
    .filter((side) => topology.isQuorum(side))
    .flatMap((side) => side.flatMap((observer) => side.flatMap((peer) => awaited(observer, peer))));
}

function isLeaderDue({ system, topology, seen }: Rig): boolean {
  return (
    seen.leadership.isVacant &&
    topology.hasQuorum &&
    hasSignal(system, "leader") &&
    !hasProbe(system, "leader")
  );
}

function owesGreeting({ system, seen }: Rig, node: Node, peer: Node): boolean {
  const pair = seen.restarted.has(node.name) ? pairOf(system, node, peer) : undefined;
  return (
    pair?.observer === node.name &&
    !roleOf(system, peer).signals.peerUp?.onlyAfterLoss &&
    seen.acquaintance.owesGreeting(pair)
  );
}

/** A `peerUp` for each loss that was logged of a node that can be reached, and a `leader` for a vacant office. */
function linesOwed(rig: Rig): Owed[] {
  const { system, topology, cluster, owed } = rig;
  if (cluster.faults.isDegraded) return [];
  const greetings = topology.sides
    .filter((side) => topology.isQuorum(side))
    .flatMap((side) => {
      const sound = side.filter(({ mayFail }) => !mayFail);
      return sound.flatMap((peer) =>
        owed.peerUp(
          peer,
          sound.filter((node) => owed.hasLost(node, peer) || owesGreeting(rig, node, peer)),
          side,
        ),
      );
    });
  // Where others announce the leader, they announce a change, and the old one may come back to office.
  const announcesItself = system.roles.every(({ signals }) => !signals.leader?.by);
  return [...greetings, ...(isLeaderDue(rig) && announcesItself ? owed.leader(topology.mainSide) : [])];
}

/** Fails the episode unless those lines come. Returns whether any were owed. */
export async function awaitRejoining(episode: Episode): Promise<boolean> {
  const lines = linesOwed(episode.rig);
  if (lines.length > 0) await expectLines(episode, lines, () => {});
  return lines.length > 0;
}

/** Whether a node has started so lately that its peers may be about to miss it, and nothing shows that it is back. */
function mayYetBeMissed({ system, seen, owed }: Rig, node: Node): boolean {
  const { peerUp, peerLost } = roleOf(system, node).signals;
  const since = seen.ungreeted.get(node.name);
  if (!peerUp || !peerLost || since === undefined || owed.neighboursOf(node).length === 0) return false;
  return performance.now() - since < HOLDS_TO_BE_MISSED * system.holdMs;
}

/**
 * What the next test can expect depends on a `peerUp` or a `leader` that may be on its way, so these are waited for.
 * Not all are owed: a system may greet no peer that it never lost, and a rival may have been in office all along.
 */
export async function awaitNews(episode: Episode): Promise<void> {
  const { rig } = episode;
  const { topology, seen, cluster } = rig;
  const allHeard = async (): Promise<boolean> => {
    await awaitRejoining(episode);
    return (
      !isLeaderDue(rig) &&
      pendingPairs(rig).length === 0 &&
      !topology.running.some((node) => mayYetBeMissed(rig, node))
    );
  };
  if (await poll(allHeard, episode.limits.detect, episode.signal)) return;
  const pairs = pendingPairs(rig);
  const awaited = [
    ...pairs.slice(0, 1).map(({ observer, peer }) => `peerUp from ${observer} about ${peer}`),
    ...(isLeaderDue(rig) ? ["a new leader"] : []),
  ];
  const limit = formatDuration(episode.limits.detect);
  if (awaited.length > 0)
    cluster.emit("note", `waited ${limit} in vain for ${awaited.join(" and ")}, which was not owed`);
  // What a fault that is held keeps away is owed once that has ended.
  if (cluster.faults.isDegraded) return;
  const isHarmed = ({ observer, peer }: Pair): boolean =>
    [observer, peer].some((name) => cluster.named(name)?.mayFail);
  seen.acquaintance.giveUpOn(pairs.filter((pair) => !seen.acquaintance.hasLost(pair) || isHarmed(pair)));
  if (isLeaderDue(rig)) seen.leadership.settleOn([...seen.leadership.rivals][0]);
}
