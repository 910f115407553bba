export type NodeState = "up" | "paused" | "down";

/** How many nodes must be up and together: more than half, so many, or any at all. */
export type Quorum = "majority" | "none" | number;

/** What is known of a node without touching it. */
export interface NodeStatus {
  readonly name: string;
  readonly state: NodeState;
}

export interface NodeList<N extends NodeStatus> extends ReadonlyArray<N> {
  except(...nodes: readonly (NodeStatus | undefined)[]): NodeList<N>;
}

/** The cluster as it is now. */
export interface ClusterView<N extends NodeStatus = NodeStatus> {
  readonly all: NodeList<N>;
  /** Running and not paused, on whichever side of a partition. */
  readonly up: NodeList<N>;
  readonly down: NodeList<N>;
  /** The node known to lead, if it is up and on the side with quorum. */
  readonly leader: N | undefined;
  readonly hasQuorum: boolean;
  /** Whether a quorum, and at least one node, would still be up after losing `count` more. */
  canSpare(count: number): boolean;
}

function nodeList<N extends NodeStatus>(nodes: readonly N[]): NodeList<N> {
  const except = (...others: readonly (NodeStatus | undefined)[]): NodeList<N> =>
    nodeList(nodes.filter((node) => !others.some((other) => other?.name === node.name)));
  return Object.defineProperty([...nodes], "except", { value: except }) as unknown as NodeList<N>;
}

export interface ViewSource<N extends NodeStatus> {
  readonly quorum: Quorum;
  nodes(): readonly N[];
  /** Nodes with the same side reach each other. */
  sideOf(name: string): string;
  lastLeader(): string | undefined;
}

/** Works out sides and quorum from the nodes' states, for a real cluster or a supposed one. */
export class Topology<N extends NodeStatus> implements ClusterView<N> {
  constructor(private readonly source: ViewSource<N>) {}

  get all(): NodeList<N> {
    return nodeList(this.source.nodes());
  }

  get up(): NodeList<N> {
    return nodeList(this.source.nodes().filter((node) => node.state === "up"));
  }

  get down(): NodeList<N> {
    return nodeList(this.source.nodes().filter((node) => node.state === "down"));
  }

  get quorumSize(): number {
    const { quorum } = this.source;
    if (quorum === "none") return 1;
    return quorum === "majority" ? Math.floor(this.source.nodes().length / 2) + 1 : quorum;
  }

  /** The nodes that are up, grouped by who reaches whom. The largest group comes first. */
  get sides(): readonly (readonly N[])[] {
    const sides = new Map<string, N[]>([["", []]]);
    for (const node of this.up) {
      const key = this.source.sideOf(node.name);
      const side = sides.get(key) ?? [];
      side.push(node);
      sides.set(key, side);
    }
    return [...sides.values()].filter((side) => side.length > 0).sort((a, b) => b.length - a.length);
  }

  get mainSide(): readonly N[] {
    return this.sides[0] ?? [];
  }

  get hasQuorum(): boolean {
    return this.canSpare(0);
  }

  get leader(): N | undefined {
    const name = this.source.lastLeader();
    return this.hasQuorum ? this.mainSide.find((node) => node.name === name) : undefined;
  }

  /** The nodes that are up on a side with quorum. */
  get quorate(): readonly N[] {
    return this.sides.filter((side) => side.length >= this.quorumSize).flat();
  }

  canSpare(count: number): boolean {
    return this.mainSide.length - count >= this.quorumSize;
  }
}
