import { EventEmitter } from "node:events";
import type { Role } from "../../system/system.js";

/** Who leads the nodes of some roles, going by who has logged that it took over. */
export class Leadership extends EventEmitter<{ change: [] }> {
  private holder: string | undefined;
  /** Whether the leader's life has ended and nobody has taken over since. */
  isVacant = false;
  /**
   * Nodes that led while they were out of the leader's reach. Once they meet, either may stay in office, and
   * the one that does has no reason to log it.
   */
  readonly rivals = new Set<string>();

  constructor(readonly roles: readonly Role[] = []) {
    super();
  }

  /** Where others announce the leader, they announce a change, and the old one may come back to office. */
  get announcesItself(): boolean {
    return this.roles.every(({ signals }) => !signals.leader?.by);
  }

  /** Those of these nodes that it is about. */
  among<N extends { readonly role: string }>(nodes: readonly N[]): N[] {
    return nodes.filter(({ role }) => this.roles.some(({ name }) => name === role));
  }

  /** The last node to take over, while that life of it lasts. */
  get leader(): string | undefined {
    return this.holder;
  }

  private set leader(node: string | undefined) {
    this.holder = node;
    this.emit("change");
  }

  /** `reaches` tells whether a node is up, on the claimant's side, and known to it. */
  claim(node: string, isOnMainSide: boolean, reaches: (other: string) => boolean): void {
    const earlier = [...this.rivals, ...(this.leader === undefined ? [] : [this.leader])];
    if (!isOnMainSide && this.leader !== undefined && this.leader !== node) {
      this.rivals.add(node);
      return;
    }
    this.settleOn(node);
    for (const other of earlier) if (!reaches(other)) this.rivals.add(other);
  }

  lifeEnded(node: string): void {
    this.rivals.delete(node);
    if (this.leader !== node) return;
    this.leader = undefined;
    this.isVacant = true;
  }

  /** A probe has found the leader, among all but those that are away. */
  confirm(node: string, isAway: (other: string) => boolean): void {
    const away = [...this.rivals, ...(this.leader === undefined ? [] : [this.leader])].filter(isAway);
    this.settleOn(node);
    for (const rival of away) this.rivals.add(rival);
  }

  /** Ends all doubt. */
  settleOn(node: string | undefined): void {
    this.leader = node;
    this.isVacant = false;
    this.rivals.clear();
  }
}
