import type { Node } from "../../cluster/node.js";
import { ANYTHING } from "../../log/pattern.js";
import type { Expectation } from "../../log/watch/matching.js";
import type { LimitName, SignalName } from "../../system/names.js";
import { roleOf } from "../../system/system.js";
import type { Leadership } from "./leadership.js";
import type { Observations, ObservedParts } from "./observations.js";
import { pairOf } from "./peer-views.js";
import type { StartOrder } from "./start-order.js";

/** An expectation with the name of the time limit that applies to it. */
export class Owed implements Expectation {
  constructor(
    readonly patterns: Expectation["patterns"],
    readonly limit: LimitName,
    readonly name?: SignalName,
    /** What it rests on, besides a node that is left to log it: a quorum, and this node's being up. */
    readonly basis: { readonly needsQuorum?: boolean; readonly about?: string } = {},
  ) {}
}

/** Works out which signals are due, and from whom. A signal that the system lacks is never due. */
export class OwedLines {
  constructor(
    private readonly parts: ObservedParts,
    private readonly seen: Observations,
    private readonly order: StartOrder,
  ) {}

  /** The nodes, other than this one, that are up and that it can reach once it runs. */
  neighboursOf(node: Node): Node[] {
    const { faults } = this.parts.cluster;
    const side = faults.sideOf(node.name);
    return this.parts.topology.running.filter(
      (other) => other !== node && faults.sideOf(other.name) === side,
    );
  }

  /** `together`, here and below, is the nodes that will be up on the logger's side. */
  ready(node: Node, together: readonly Node[] = [node, ...this.neighboursOf(node)]): Owed[] {
    const { system, topology, patterns } = this.parts;
    const needsQuorum = roleOf(system, node).signals.ready?.needsQuorum;
    const pattern = patterns.of("ready", node);
    if (!pattern || (needsQuorum && !topology.isQuorum(together))) return [];
    if (this.order.mayHold(node, together)) return [];
    return [new Owed([pattern], "start", "ready", { needsQuorum })];
  }

  joining(node: Node): Owed[] {
    if (this.order.mayHold(node, this.neighboursOf(node).concat(node))) return [];
    const pattern = this.parts.patterns.of("joining", node) ?? { regex: ANYTHING, nodes: [node.name] };
    return [new Owed([pattern], "start", "joining")];
  }

  peerLost(peer: Node, by?: readonly Node[], together: readonly Node[] = this.neighboursOf(peer)): Owed[] {
    const observers = (by ?? together).filter((node) => {
      const pair = pairOf(this.parts.system, node, peer);
      return pair && this.seen.peerViews.wouldMiss(pair);
    });
    return this.aboutPeer("peerLost", "detect", peer, observers, together);
  }

  peerUp(
    peer: Node,
    by?: readonly Node[],
    together: readonly Node[] = [peer, ...this.rejoinedBy(peer)],
  ): Owed[] {
    const observers = by ?? together.filter((node) => this.hasLost(node, peer));
    // The peer may have to start first.
    return this.aboutPeer(
      "peerUp",
      peer.state === "down" || !peer.isReady ? "start" : "detect",
      peer,
      observers,
      together,
    );
  }

  leader(among: readonly Node[], together: readonly Node[] = among): Owed[] {
    return this.seen.elections.flatMap((election) =>
      this.takeover(election, election.among(among), together),
    );
  }

  private takeover({ rivals }: Leadership, among: readonly Node[], together: readonly Node[]): Owed[] {
    const { system, topology, patterns } = this.parts;
    const candidates = among.filter((node) => roleOf(system, node).signals.leader);
    // A rival may be in office already.
    const isInDoubt = among.some(({ name }) => rivals.has(name));
    if (!candidates[0] || isInDoubt || !topology.isQuorum(together)) return [];
    const { by } = roleOf(system, candidates[0]).signals.leader ?? {};
    const choices = by
      ? together.map((logger) => candidates.flatMap((node) => patterns.of("leader", logger, node) ?? []))
      : candidates.map((node) => [patterns.of("leader", node) ?? []].flat());
    return (by?.who === "each" ? choices : [choices.flat()])
      .filter((choice) => choice.length > 0)
      .map((choice) => new Owed(choice, "detect", "leader", { needsQuorum: true }));
  }

  gone(...nodes: readonly Node[]): Owed[] {
    const going = new Set(nodes);
    const staying = (node: Node): Node[] => this.neighboursOf(node).filter((other) => !going.has(other));
    const takeovers = this.parts.topology.leaders
      .filter((leader) => going.has(leader))
      .flatMap((leader) =>
        this.leader(this.seen.electionOf(leader)?.among(staying(leader)) ?? [], staying(leader)),
      );
    return [...nodes.flatMap((node) => this.peerLost(node, undefined, staying(node))), ...takeovers];
  }

  back(...nodes: readonly Node[]): Owed[] {
    return this.reunion(nodes, [...new Set(nodes.flatMap((node) => [node, ...this.rejoinedBy(node)]))]);
  }

  /** What is owed when every fault that is held ends. */
  healed(): Owed[] {
    const alive = this.parts.cluster.nodes.filter(({ state, leaving }) => state !== "down" && !leaving);
    return this.reunion(alive, alive);
  }

  private reunion(arrivals: readonly Node[], together: readonly Node[]): Owed[] {
    const vacant = this.parts.topology.hasQuorum
      ? []
      : this.seen.elections.filter(({ isVacant, announcesItself }) => isVacant && announcesItself);
    const arriving = new Set(arrivals);
    const newcomers = together.filter((node) => arriving.has(node));
    return [
      ...arrivals.flatMap((node) => (node.state === "down" ? this.ready(node, together) : [])),
      ...together.flatMap((peer) =>
        this.peerUp(
          peer,
          (arriving.has(peer) ? together : newcomers).filter((node) => this.hasLost(node, peer)),
          together,
        ),
      ),
      ...vacant.flatMap((election) => this.leader(election.among(together), together)),
    ];
  }

  /** Whom a node meets when it comes back: its neighbours or, if it is up and cut off, the other side. */
  private rejoinedBy(node: Node): Node[] {
    const { cluster, topology } = this.parts;
    const isCutOff = node.state === "up" && cluster.faults.sideOf(node.name) !== "";
    return isCutOff
      ? topology.running.filter((other) => cluster.faults.sideOf(other.name) === "")
      : this.neighboursOf(node);
  }

  /** What a node logged in a life that is over counts for nothing. */
  hasLost(observer: Node, peer: Node): boolean {
    const pair = pairOf(this.parts.system, observer, peer);
    return pair !== undefined && observer.state !== "down" && this.seen.peerViews.hasLost(pair);
  }

  private aboutPeer(
    name: "peerUp" | "peerLost",
    limit: LimitName,
    peer: Node,
    observers: readonly Node[],
    together: readonly Node[],
  ): Owed[] {
    const { system, topology, patterns } = this.parts;
    const signal = roleOf(system, peer).signals[name];
    // A leader takes a quorum.
    const needsQuorum = signal?.needsQuorum || signal?.by?.who === "leader";
    if (!signal || observers.length === 0 || (needsQuorum && !topology.isQuorum(together))) return [];
    const lines = observers.flatMap((node) => patterns.of(name, node, peer) ?? []);
    // The leader may change before it logs the line, and only a leader logs it, so any one will do.
    const choices = signal.by?.who === "each" ? lines.map((line) => [line]) : lines.length > 0 ? [lines] : [];
    const basis = { needsQuorum, about: name === "peerUp" ? peer.name : undefined };
    return choices.map((choice) => new Owed(choice, limit, name, basis));
  }
}
