export type NodeState = "up" | "paused" | "down";

/** How many nodes must be up and together: more than half, so many, or any at all. */
export type Quorum = "majority" | "none" | number;

/** What is known of a node without touching it. */
export interface NodeStatus {
  readonly name: string;
  readonly role: string;
  readonly state: NodeState;
}

export interface NodeList<N extends NodeStatus> extends ReadonlyArray<N> {
  except(...nodes: readonly (NodeStatus | undefined)[]): NodeList<N>;
}

/** The cluster as it is now. Its lists leave out the nodes of passive roles. */
export interface ClusterView<N extends NodeStatus = NodeStatus> {
  readonly all: NodeList<N>;
  /** Running and not paused, on whichever side of a partition. */
  readonly up: NodeList<N>;
  readonly down: NodeList<N>;
  /** The node known to lead, if it is up and on the side with quorum. */
  readonly leader: N | undefined;
  readonly hasQuorum: boolean;
  /** The nodes of a role, passive or not, in whatever state. */
  role(name: string): NodeList<N>;
  /** Whether a quorum, and at least one node, would still be up after losing any `count` more. */
  canSpare(count: number): boolean;
  /** Whether a quorum would still be up after losing just these. */
  canLose(...nodes: readonly NodeStatus[]): boolean;
}

function nodeList<N extends NodeStatus>(nodes: readonly N[]): NodeList<N> {
  const except = (...others: readonly (NodeStatus | undefined)[]): NodeList<N> => {
    const names = new Set(others.map((other) => other?.name));
    return nodeList(nodes.filter((node) => !names.has(node.name)));
  };
  return Object.defineProperty([...nodes], "except", { value: except }) as unknown as NodeList<N>;
}

export interface RoleRules {
  readonly name: string;
  readonly quorum: Quorum;
  /** Its nodes are no targets of generic tests, and no part of any quorum. */
  readonly passive: boolean;
}

export interface ViewSource<N extends NodeStatus> {
  readonly roles: readonly RoleRules[];
  nodes(): readonly N[];
  /** Nodes with the same side reach each other. */
  sideOf(name: string): string;
  lastLeader(): string | undefined;
}

/** Works out sides and quorum from the nodes' states, for a real cluster or a supposed one. */
export class Topology<N extends NodeStatus> implements ClusterView<N> {
  constructor(private readonly source: ViewSource<N>) {}

  /** The same cluster, with each node seen as something else. */
  map<M extends NodeStatus>(as: (node: N) => M): Topology<M> {
    return new Topology({ ...this.source, nodes: () => this.source.nodes().map(as) });
  }

  get all(): NodeList<N> {
    return nodeList(this.source.nodes().filter((node) => !this.isPassive(node)));
  }

  get up(): NodeList<N> {
    return nodeList(this.all.filter((node) => node.state === "up"));
  }

  get down(): NodeList<N> {
    return nodeList(this.all.filter((node) => node.state === "down"));
  }

  /** Like `up`, with the nodes of passive roles. */
  get running(): readonly N[] {
    return this.source.nodes().filter((node) => node.state === "up");
  }

  /** Whether any nodes at all can carry on by themselves, so that sides are not compared. */
  get needsNoQuorum(): boolean {
    return this.source.roles.every(({ quorum, passive }) => passive || quorum === "none");
  }

  /** The nodes that are up, grouped by who reaches whom. One with quorum comes first, or else the largest. */
  get sides(): readonly (readonly N[])[] {
    const sides = new Map<string, N[]>([["", []]]);
    for (const node of this.running) {
      const key = this.source.sideOf(node.name);
      const side = sides.get(key) ?? [];
      side.push(node);
      sides.set(key, side);
    }
    return [...sides.values()]
      .filter((side) => side.length > 0)
      .sort((a, b) => Number(this.isQuorum(b)) - Number(this.isQuorum(a)) || b.length - a.length);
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
    return this.sides.filter((side) => this.isQuorum(side)).flat();
  }

  role(name: string): NodeList<N> {
    return nodeList(this.source.nodes().filter(({ role }) => role === name));
  }

  isPassive({ role }: NodeStatus): boolean {
    return this.source.roles.some(({ name, passive }) => passive && name === role);
  }

  /** Whether these nodes, with any `spare` of them gone, have enough of every role. */
  isQuorum(nodes: readonly NodeStatus[], spare = 0): boolean {
    const active = nodes.filter((node) => !this.isPassive(node));
    const hasEnough = ({ name, quorum, passive }: RoleRules): boolean => {
      if (passive || quorum === "none") return true;
      const needed = quorum === "majority" ? Math.floor(this.role(name).length / 2) + 1 : quorum;
      return active.filter(({ role }) => role === name).length - spare >= needed;
    };
    return active.length - spare >= 1 && this.source.roles.every(hasEnough);
  }

  canSpare(count: number): boolean {
    return this.isQuorum(this.mainSide, count);
  }

  canLose(...nodes: readonly NodeStatus[]): boolean {
    return this.isQuorum(nodeList(this.mainSide).except(...nodes));
  }
}
