export type NodeState = "up" | "paused" | "down";

/** How many nodes must be up and together: more than half, more than half of those that have not left, so many, or any. */
export type Quorum = "majority" | "dynamic" | "none" | number;

/** What is known of a node without touching it. */
export interface NodeStatus {
  readonly name: string;
  readonly role: string;
  readonly state: NodeState;
}

export interface NodeList<N extends NodeStatus> extends ReadonlyArray<N> {
  except(...nodes: readonly (NodeStatus | undefined)[]): NodeList<N>;
}

/** The cluster as it is now. Its lists leave out passive roles or, in a test that is aimed at one role, all others. */
export interface ClusterView<N extends NodeStatus = NodeStatus> {
  readonly all: NodeList<N>;
  /** Running and not paused, on whichever side of a partition. */
  readonly up: NodeList<N>;
  readonly down: NodeList<N>;
  /** The node known to lead, if it is up and on the side with quorum. */
  readonly leader: N | undefined;
  readonly hasQuorum: boolean;
  /** The same cluster with all of its roles. */
  readonly whole: ClusterView<N>;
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
  /** The roles that share its leader, if it has one. */
  readonly electorate?: readonly string[];
}

export interface ViewSource<N extends NodeStatus> {
  readonly roles: readonly RoleRules[];
  nodes(): readonly N[];
  /** Nodes with the same side reach each other. */
  sideOf(name: string): string;
  /** The last to take over in each group of roles that has a leader. */
  lastLeaders(): readonly (string | undefined)[];
  /** Where the past decides which nodes a role needs: whether these have them, with any `spare` of them gone. */
  hasVotes?(role: string, names: readonly string[], spare: number): boolean | undefined;
}

/** Works out sides and quorum from the nodes' states, for a real cluster or a supposed one. */
export class Topology<N extends NodeStatus> implements ClusterView<N> {
  /** With `focus`, its lists have the nodes of that role alone. */
  constructor(
    private readonly source: ViewSource<N>,
    readonly focus?: string,
  ) {}

  focusedOn(role: string | undefined): Topology<N> {
    return role === this.focus ? this : new Topology(this.source, role);
  }

  get whole(): Topology<N> {
    return this.focusedOn(undefined);
  }

  /** The same cluster, with each node seen as something else. */
  map<M extends NodeStatus>(as: (node: N) => M): Topology<M> {
    return new Topology({ ...this.source, nodes: () => this.source.nodes().map(as) }, this.focus);
  }

  get all(): NodeList<N> {
    return nodeList(this.source.nodes().filter((node) => !this.isPassive(node) && this.isInFocus(node)));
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

  get leaders(): readonly N[] {
    const side = this.hasQuorum ? this.mainSide : [];
    return this.source.lastLeaders().flatMap((name) => side.find((node) => node.name === name) ?? []);
  }

  get leader(): N | undefined {
    return this.leaders.find((node) => this.isInFocus(node));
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
    const hasEnough = ({ name, quorum, passive, electorate }: RoleRules): boolean => {
      if (passive) return true;
      const own = active.flatMap((node) => (node.role === name ? node.name : []));
      const lost = name === (this.focus ?? name) ? spare : Math.min(spare, 0);
      const hasVotes = this.source.hasVotes?.(name, own, lost);
      if (hasVotes === false || (hasVotes && quorum === "dynamic")) return hasVotes;
      const needed = typeof quorum === "number" ? quorum : Math.floor(this.role(name).length / 2) + 1;
      if (quorum !== "none") return own.length - lost >= needed;
      // Even with no quorum to keep, some node has to be left to lead.
      return !electorate || active.filter(({ role }) => electorate.includes(role)).length - lost >= 1;
    };
    return active.length - spare >= 1 && this.source.roles.every(hasEnough);
  }

  canSpare(count: number): boolean {
    return this.isQuorum(this.mainSide, count);
  }

  canLose(...nodes: readonly NodeStatus[]): boolean {
    return this.isQuorum(nodeList(this.mainSide).except(...nodes));
  }

  private isInFocus({ role }: NodeStatus): boolean {
    return role === (this.focus ?? role);
  }
}
