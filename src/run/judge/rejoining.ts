// What a cluster still has to say after a brief fault, for which the test itself could expect no line.

import { poll } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import type { Node } from "../../cluster/node.js";
import { hasProbe, hasSignal, roleOf } from "../../system/system.js";
import type { Leadership } from "../observe/leadership.js";
import type { ObservedCluster } from "../observe/observed-cluster.js";
import type { Owed } from "../observe/owed-lines.js";
import { type Pair, pairOf } from "../observe/peer-views.js";
import { expectLines } from "../test-api/expecting.js";
import type { Episode } from "./episode.js";

/** A restarted node that nobody has greeted is given so many times the system's `hold` to be missed. */
const HOLDS_TO_BE_MISSED = 2;

function pendingPairs({ system, topology, seen }: ObservedCluster): Pair[] {
  const awaited = (observer: Node, peer: Node): Pair[] => {
    const { peerUp } = roleOf(system, peer).signals;
    const pair = pairOf(system, observer, peer);
    if (pair && !peerUp && seen.peerViews.isPending(pair)) seen.peerViews.hear(pair, "assumed");
    return pair && seen.peerViews.isPending(pair, peerUp?.onlyAfterLoss) ? [pair] : [];
  };
  if (!hasSignal(system, "peerUp") && !hasSignal(system, "peerLost")) return [];
  return topology.sides
    .filter((side) => topology.isQuorum(side))
    .flatMap((side) => side.flatMap((observer) => side.flatMap((peer) => awaited(observer, peer))));
}

/** The offices that are vacant, and that only the log can show to be filled. */
function vacancies({ topology, seen }: ObservedCluster): Leadership[] {
  return seen.elections.filter(
    (election) => election.isVacant && topology.hasQuorum && !hasProbe(election, "leader"),
  );
}

function owesGreeting({ system, seen }: ObservedCluster, node: Node, peer: Node): boolean {
  const pair = seen.restarted.has(node.name) ? pairOf(system, node, peer) : undefined;
  return (
    pair?.observer === node.name &&
    !roleOf(system, peer).signals.peerUp?.onlyAfterLoss &&
    seen.peerViews.owesGreeting(pair)
  );
}

/** A `peerUp` for each loss that was logged of a node that can be reached, and a `leader` for a vacant office. */
function linesOwed(observed: ObservedCluster): Owed[] {
  const { topology, cluster, owed } = observed;
  if (cluster.faults.isDegraded) return [];
  const greetings = topology.sides
    .filter((side) => topology.isQuorum(side))
    .flatMap((side) => {
      const sound = side.filter(({ name }) => !cluster.excuses.mayFail(name));
      return sound.flatMap((peer) =>
        owed.peerUp(
          peer,
          sound.filter((node) => owed.hasLost(node, peer) || owesGreeting(observed, node, peer)),
          side,
        ),
      );
    });
  const takeovers = vacancies(observed)
    .filter(({ announcesItself }) => announcesItself)
    .flatMap((election) => owed.leader(election.among(topology.mainSide), topology.mainSide));
  return [...greetings, ...takeovers];
}

/** Fails the episode unless those lines come. Returns whether any were owed. */
export async function awaitRejoining(episode: Episode): Promise<boolean> {
  const lines = linesOwed(episode.observed);
  if (lines.length > 0) await expectLines(episode, lines, () => {});
  return lines.length > 0;
}

/** Whether a node has started so lately that its peers may be about to miss it, and nothing shows that it is back. */
function mayYetBeMissed({ system, seen, owed }: ObservedCluster, node: Node): boolean {
  const { peerUp, peerLost } = roleOf(system, node).signals;
  const since = seen.ungreeted.get(node.name);
  if (!peerUp || !peerLost || since === undefined || owed.neighboursOf(node).length === 0) return false;
  return performance.now() - since < HOLDS_TO_BE_MISSED * system.holdMs;
}

/**
 * What the next test can expect depends on a `peerUp` or a `leader` that may be on its way, so these are waited for.
 * Not all are owed: a system may greet no peer that it never lost, and a rival may have been in office all along.
 */
export async function awaitPendingSignals(episode: Episode): Promise<void> {
  const { observed } = episode;
  const { topology, seen, cluster } = observed;
  const allHeard = async (): Promise<boolean> => {
    await awaitRejoining(episode);
    return (
      vacancies(observed).length === 0 &&
      pendingPairs(observed).length === 0 &&
      !topology.running.some((node) => mayYetBeMissed(observed, node))
    );
  };
  if (await poll(allHeard, episode.limits.detect, episode.signal)) return;
  const pairs = pendingPairs(observed);
  const awaited = [
    ...pairs.slice(0, 1).map(({ observer, peer }) => `peerUp from ${observer} about ${peer}`),
    ...(vacancies(observed).length > 0 ? ["a new leader"] : []),
  ];
  const limit = formatDuration(episode.limits.detect);
  if (awaited.length > 0)
    cluster.emit("note", `${awaited.join(" and ")} did not come in ${limit}, but was not required here`);
  // What a fault that is held keeps away is owed once that has ended.
  if (cluster.faults.isDegraded) return;
  const isHarmed = ({ observer, peer }: Pair): boolean =>
    [observer, peer].some((name) => cluster.excuses.mayFail(name));
  seen.peerViews.giveUpOn(pairs.filter((pair) => !seen.peerViews.hasLost(pair) || isHarmed(pair)));
  for (const election of vacancies(observed)) election.settleOn([...election.rivals][0]);
}
