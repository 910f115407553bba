import type { Node } from "../cluster/node.js";
import type { Expectation } from "../log/matching.js";
import type { LimitName, SignalName } from "../system/model.js";
import { roleOf } from "../system/model.js";
import type { Observations, ObservedParts } from "./observations.js";

/** An expectation with the name of the time limit that applies to it. */
export class Owed implements Expectation {
  constructor(
    readonly patterns: Expectation["patterns"],
    readonly limit: LimitName,
    readonly name?: SignalName,
  ) {}
}

/** Works out which signals are due, and from whom. A signal that the system lacks is never due. */
export class OwedLines {
  constructor(
    private readonly parts: ObservedParts,
    private readonly seen: Observations,
  ) {}

  /** The nodes, other than this one, that are up and that it can reach once it runs. */
  neighboursOf(node: Node): Node[] {
    const { faults } = this.parts.cluster;
    const side = faults.sideOf(node.name);
    return this.parts.topology.up.filter((other) => other !== node && faults.sideOf(other.name) === side);
  }

  ready(node: Node): Owed[] {
    return this.line("ready", "start", this.neighboursOf(node).length + 1, node);
  }

  peerLost(peer: Node, by?: readonly Node[]): Owed[] {
    const neighbours = this.neighboursOf(peer);
    const observers = (by ?? neighbours).filter((node) =>
      this.seen.acquaintance.wouldMiss({ observer: node.name, peer: peer.name }),
    );
    return observers.flatMap((node) => this.line("peerLost", "detect", neighbours.length, node, peer));
  }

  peerUp(peer: Node, by?: readonly Node[], neighbours: readonly Node[] = this.rejoinedBy(peer)): Owed[] {
    const observers = by ?? neighbours.filter((node) => this.hasLost(node, peer));
    // A peer that is down has to start first.
    const limit = peer.state === "down" ? "start" : "detect";
    return observers.flatMap((node) => this.line("peerUp", limit, neighbours.length + 1, node, peer));
  }

  /** `together` is how many nodes will be up on their side. */
  leader(among: readonly Node[], together: number = among.length): Owed[] {
    const patterns = among.flatMap((node) => this.parts.patterns.of("leader", node) ?? []);
    // A rival may be in office already.
    const isInDoubt = among.some(({ name }) => this.seen.leadership.rivals.has(name));
    const isDue = patterns.length > 0 && !isInDoubt && together >= this.parts.topology.quorumSize;
    return isDue ? [new Owed(patterns, "detect", "leader")] : [];
  }

  gone(...nodes: readonly Node[]): Owed[] {
    const { leader } = this.parts.topology;
    const staying = (node: Node): Node[] => this.neighboursOf(node).filter((other) => !nodes.includes(other));
    const heirs = leader && nodes.includes(leader) ? staying(leader) : [];
    return [...nodes.flatMap((node) => this.peerLost(node, staying(node))), ...this.leader(heirs)];
  }

  back(node: Node): Owed[] {
    const neighbours = this.rejoinedBy(node);
    const together = [node, ...neighbours];
    const needsLeader = !this.parts.topology.hasQuorum && this.seen.leadership.isVacant;
    // A node that ran on while it was cut off has lost its peers too.
    const missed = node.state === "down" ? [] : neighbours.filter((peer) => this.hasLost(node, peer));
    return [
      ...(node.state === "down" ? this.ready(node) : []),
      ...this.peerUp(node, undefined, neighbours),
      ...missed.flatMap((peer) => this.line("peerUp", "detect", together.length, node, peer)),
      ...(needsLeader ? this.leader(together) : []),
    ];
  }

  /** Whom a node meets when it comes back: its neighbours or, if it is up and cut off, the other side. */
  private rejoinedBy(node: Node): Node[] {
    const { cluster, topology } = this.parts;
    const isCutOff = node.state === "up" && cluster.faults.sideOf(node.name) !== "";
    return isCutOff
      ? topology.up.filter((other) => cluster.faults.sideOf(other.name) === "")
      : this.neighboursOf(node);
  }

  private hasLost(observer: Node, peer: Node): boolean {
    return this.seen.acquaintance.hasLost({ observer: observer.name, peer: peer.name });
  }

  /** `together` is how many nodes will be up on the logger's side. */
  private line(name: SignalName, limit: LimitName, together: number, node: Node, peer?: Node): Owed[] {
    const { system, topology, patterns } = this.parts;
    if (roleOf(system, node).signals[name]?.needsQuorum && together < topology.quorumSize) return [];
    const pattern = patterns.of(name, node, peer);
    return pattern ? [new Owed([pattern], limit, name)] : [];
  }
}
