import type { Key } from "./key.js";
import { Refusals } from "./refusals.js";

/** A queue that invents messages would else earn time without end. */
const MOST_STEPS_PER_KEY = 5000;

export interface OwedRead {
  readonly key: Key;
  /** Set once the faults are healed and the cluster has settled. */
  readonly isFinal: boolean;
  isRead: boolean;
  /** The nodes that must each still try to read it, and the nodes of the clients that are trying. */
  readonly nodes: Set<string>;
  readonly readers: string[];
  readonly drained: Set<unknown>;
}

/** The keys that are waiting for a read, which comes before any other call. */
export class OwedReads {
  /** Rises as the reads get on. */
  progress = 0;
  readonly refusals = new Refusals();
  private readonly all = new Map<Key, OwedRead>();

  /** With `readsAlone`, a client does not try a key that another is trying for it. */
  constructor(private readonly readsAlone: boolean) {}

  get isEmpty(): boolean {
    return this.all.size === 0;
  }

  /** One read must succeed, and each of `nodes` must answer too, unless it answers none. */
  add(key: Key, isFinal: boolean, nodes: readonly string[] = []): void {
    if (this.isEmpty) this.refusals.beginRound();
    this.all.set(key, {
      key,
      isFinal,
      isRead: false,
      nodes: new Set(nodes),
      readers: [],
      drained: new Set(),
    });
  }

  clear(): void {
    this.all.clear();
  }

  /** The final read of a retired key must come after its last turn has ended. */
  next(node: string): OwedRead | undefined {
    let busy: OwedRead | undefined;
    for (const owed of this.all.values()) {
      const { key, isRead, nodes, readers } = owed;
      if (key.isRetired && key.turns > 0) continue;
      if (nodes.has(node) ? !readers.includes(node) : !isRead && readers.length === 0) return owed;
      if (!isRead) busy ??= owed;
    }
    return this.readsAlone ? undefined : busy;
  }

  /** `read` returns whether it succeeded. */
  async attempt(owed: OwedRead, node: string, read: () => Promise<boolean>): Promise<void> {
    owed.readers.push(node);
    const startedAt = performance.now();
    const isRead = await read();
    owed.readers.splice(owed.readers.indexOf(node), 1);
    if (!isRead) return this.failed(node, startedAt);
    this.refusals.answered(node, true);
    owed.isRead = true;
    owed.nodes.delete(node);
    this.settle(owed);
  }

  /** A node that does not serve reads is not waited for. */
  failed(node: string, startedAt: number): void {
    if (!this.refusals.failed(node, startedAt)) return;
    for (const owed of this.all.values()) if (owed.nodes.delete(node)) this.settle(owed);
  }

  /** A queue is read one message at a time, and each new one is progress. */
  drained(key: Key, message: unknown): void {
    const drained = this.all.get(key)?.drained;
    if (drained && drained.size < MOST_STEPS_PER_KEY && drained.size < drained.add(message).size)
      this.progress++;
  }

  private settle(owed: OwedRead): void {
    if (!owed.isRead || owed.nodes.size > 0 || this.all.get(owed.key) !== owed) return;
    this.all.delete(owed.key);
    this.progress++;
  }
}
