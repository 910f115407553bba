import { groupBy } from "../../base/group-by.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { Node } from "../../cluster/node.js";
import type { Role } from "../../system/system.js";
import { Voters } from "./voters.js";

/** A view has surely changed after so many times the system's `hold`. */
const HOLDS_TO_CHANGE = 2;

/** Follows whether the nodes of one role form a cluster, for a role with a `coldStart` or a dynamic quorum. */
export class Formation {
  /** Whether no node has formed the cluster since the folders were empty. */
  isNew = true;
  private readonly voters = new Voters();
  /** The node that was told to form the cluster, and the life in which it was. */
  private founder: { readonly node: Node; readonly life: number } | undefined;
  private readonly stopping = new Set<Node>();
  private actedAt = 0;

  constructor(
    readonly role: Role,
    private readonly cluster: Cluster,
    private readonly holdMs: number,
    private readonly isHeld: (node: Node) => boolean,
  ) {
    cluster.on("change", () => this.look());
    cluster.on("emptied", ({ name }) => this.voters.drop(name));
    cluster.on("action", (node, action) => {
      this.actedAt = performance.now();
      if (action === "leave") this.voters.drop(node.name);
      if (action === "stop" && node.role === role.name && node.isReady) this.stopping.add(node);
      else if (action === "fence") this.stopping.delete(node);
    });
  }

  get nodes(): Node[] {
    return this.cluster.nodes.filter(({ role }) => role === this.role.name);
  }

  /** The nodes whose own command has begun and has not ended. */
  get started(): Node[] {
    return this.nodes.filter((node) => node.state !== "down" && !this.isHeld(node));
  }

  /** Whether there is no cluster for a node to join. */
  get isCold(): boolean {
    return !this.started.some((node) => !node.leaving && (node.isReady || this.isFounder(node)));
  }

  get needsColdStart(): boolean {
    const { coldStart } = this.role;
    return coldStart !== undefined && this.isCold && (this.isNew || !coldStart.onlyAtBoot);
  }

  /** The nodes without which a cold cluster cannot form. */
  get lastToLeave(): Node[] {
    const { nodes } = this;
    const { coldStart } = this.role;
    const possible = this.isNew ? [] : nodes.filter(({ name }) => this.voters.possible.includes(name));
    if (possible.length === 0) return coldStart ? nodes.slice(0, 1) : nodes;
    if (!coldStart || coldStart.rank || coldStart.onlyAtBoot) return possible;
    return [possible.reduce((last, node) => (node.exitedAt > last.exitedAt ? node : last))];
  }

  beginBoot(): void {
    [this.isNew, this.founder] = [true, undefined];
    this.stopping.clear();
    this.voters.install(this.nodes.map(({ name }) => name));
  }

  found(node: Node): void {
    [this.isNew, this.founder] = [false, { node, life: node.life }];
    this.voters.install([node.name]);
  }

  /** Nothing, where a count of nodes says all. */
  hasVotes(names: readonly string[], spare: number): boolean | undefined {
    const isDynamic = this.role.quorum === "dynamic";
    if (this.needsColdStart || (isDynamic && this.isCold))
      return this.lastToLeave.filter(({ name }) => !names.includes(name)).length + spare <= 0;
    return isDynamic ? this.voters.hasMajority(names, spare) : undefined;
  }

  /** The cluster has passed its checks with these nodes together. */
  confirm(side: readonly Node[]): void {
    const names = this.started.flatMap((node) => (side.includes(node) && node.isReady ? node.name : []));
    const hasHadTime = performance.now() - this.actedAt >= HOLDS_TO_CHANGE * this.holdMs;
    if (
      this.voters.hasMajority(names) &&
      (hasHadTime || this.voters.possible.every((name) => names.includes(name)))
    )
      this.voters.install(names);
  }

  /** To be called whenever the nodes that reach each other may have changed. */
  look(): void {
    const sides = groupBy(
      this.started.filter(({ state, leaving }) => state === "up" && !leaving),
      ({ name }) => this.cluster.faults.sideOf(name),
    );
    if (!this.role.coldStart && !this.isCold) this.isNew = false;
    for (const node of [...this.stopping].filter(({ state }) => state === "down")) {
      const staying = (sides.get(this.cluster.faults.sideOf(node.name)) ?? []).filter(
        ({ isReady }) => isReady,
      );
      const together = [...staying, ...this.stopping].map(({ name }) => name);
      if (staying.length > 0 && this.voters.hasMajority(together)) this.voters.drop(node.name);
      this.stopping.delete(node);
    }
    for (const side of sides.values()) this.voters.meet(side);
  }

  private isFounder(node: Node): boolean {
    return this.founder?.node === node && this.founder.life === node.life;
  }
}
