import { planted } from "./bugs.mjs";
import { config } from "./config.mjs";
import type { Journal } from "./journal.mjs";
import type { Appended, Reply } from "./messages.mjs";
import { send } from "./network.mjs";
import type { Store } from "./store.mjs";

interface Follower {
  next: number;
  matched: number;
  confirmedAt: number;
}

/** The greatest value that a majority has reached. */
function majorityValue(values: readonly number[]): number {
  return [...values].sort((a, b) => b - a)[config.majority - 1] ?? 0;
}

/** One term of office: replicates the log, and holds a lease for as long as a majority confirms it. */
export class Leadership {
  readonly since = performance.now();
  private readonly followers = new Map<string, Follower>();
  private readonly waiting = new Map<number, (reply: Reply) => void>();

  constructor(
    private readonly journal: Journal,
    private readonly store: Store,
  ) {
    for (const { name } of config.peers) {
      this.followers.set(name, {
        next: journal.length,
        matched: 0,
        confirmedAt: Number.NEGATIVE_INFINITY,
      });
    }
    // Entries of earlier terms are committed only together with one of this term.
    void this.set("leader", config.self.name);
  }

  /** Until then, no other node can have been elected. */
  get leaseEnd(): number {
    const confirmations = [...this.followers.values()].map(({ confirmedAt }) => confirmedAt);
    return majorityValue([performance.now(), ...confirmations]) + config.leaseMs;
  }

  get(key: string): Reply {
    const isCurrent = this.journal.termAt(this.store.length) === this.journal.promises.term;
    if (!isCurrent || performance.now() >= this.leaseEnd) return { ok: false, error: "no lease" };
    return {
      ok: true,
      value: planted("lost-write") ? this.foresee(key) : this.store.get(key),
    };
  }

  /** What is committed, whether or not this node still leads. */
  peek(key: string): string | undefined {
    return this.store.get(key);
  }

  foresee(key: string): string | undefined {
    return this.store.foresee(key);
  }

  set(key: string, value: string, appends?: boolean): Promise<Reply> {
    return new Promise((resolve) => {
      this.journal.append([{ term: this.journal.promises.term, key, value, appends }]);
      this.waiting.set(this.journal.length, resolve);
      this.commit();
      this.replicate();
      if (planted("lost-write")) resolve({ ok: true });
    });
  }

  /** One that finds another value appends nothing, since what it found counts only once that is committed. */
  async swap(key: string, old: string, value: string): Promise<Reply> {
    const held = this.foresee(key);
    const reply = await (held === old ? this.set(key, value) : this.set(key, "", true));
    return reply.ok ? { ok: true, value: held } : reply;
  }

  replicate(): void {
    for (const [name, follower] of this.followers) this.sendTo(name, follower);
  }

  confirmed(name: string, { ok, length, sentAt }: Appended): void {
    const follower = this.followers.get(name);
    if (!follower) return;
    const before = follower.next;
    follower.confirmedAt = Math.max(follower.confirmedAt, sentAt);
    // A refusal below what it had confirmed means that it has lost its journal.
    follower.matched = ok ? Math.max(follower.matched, length) : Math.min(follower.matched, length);
    follower.next = ok ? follower.matched : Math.min(follower.next, length);
    this.commit();
    // One that is far behind must not have to wait a beat for each batch.
    const isBehind = !ok || this.journal.length - follower.next > config.batch;
    if (isBehind && follower.next !== before) this.sendTo(name, follower);
  }

  end(): void {
    for (const reply of this.waiting.values())
      reply({ ok: false, error: "deposed; the write may still take effect" });
  }

  private sendTo(name: string, { next }: Follower): void {
    const { journal, store } = this;
    const after = Math.max(next, journal.snapshot.length);
    send(name, {
      type: "append",
      term: journal.promises.term,
      after,
      afterTerm: journal.termAt(after),
      entries: journal.slice(after, after + config.batch),
      snapshot: after > next ? journal.snapshot : undefined,
      committed: store.length,
      sentAt: performance.now(),
    });
  }

  private commit(): void {
    const { journal, store, waiting } = this;
    const length = majorityValue([
      journal.length,
      ...[...this.followers.values()].map(({ matched }) => matched),
    ]);
    if (length > store.length && journal.termAt(length) === journal.promises.term) store.commit(length);
    for (const [needed, reply] of waiting)
      if (needed <= store.length && waiting.delete(needed)) reply({ ok: true });
  }
}
