import { randomBytes } from "node:crypto";
import type { Operation } from "../../history/operation.js";
import { KeyArchive } from "./key-archive.js";

export const KEY_PREFIX = "monkey";
/** So many are in use at a time: few enough that clients meet on each. */
const LIVE_KEYS = 3;
/** A key is retired after so many calls of each outcome. Each unknown one can double the work of its check. */
const MOST: Readonly<Record<Operation["outcome"], number>> = { ok: 150, unknown: 8, failed: 1000 };

/** One key, with all that has been done to it. */
export class Key {
  /** The last value that any client read or wrote. */
  seen: unknown;
  isRetired = false;
  /** Each as it is recorded if it never ends. */
  readonly underWay = new Set<Operation>();
  private readonly counts = { ok: 0, unknown: 0, failed: 0 };
  private lastNumber = 0;

  private readonly done: Operation[];

  /** `past` is given for a key that was done with, and is to be read again. */
  constructor(
    readonly name: string,
    readonly past: readonly Operation[] = [],
  ) {
    this.done = [...past];
    this.isRetired = past.length > 0;
  }

  get operations(): Operation[] {
    return [...this.done, ...this.underWay];
  }

  unique(): number {
    return ++this.lastNumber;
  }

  end(begun: Operation, ended: Operation): void {
    this.underWay.delete(begun);
    this.done.push(ended);
    this.isRetired ||= ++this.counts[ended.outcome] >= MOST[ended.outcome];
  }
}

/** The keys whose last word has not been said: those in use, and the retired ones that await their final read. */
export class Keys {
  /** No two clusters of a run share a key, so the whole history can be checked as one. */
  private readonly prefix = `${KEY_PREFIX}-${randomBytes(4).toString("hex")}`;
  private readonly live: Key[] = [];
  private readonly all = new Set<Key>();
  private made = 0;
  readonly archive = new KeyArchive();

  get open(): Key[] {
    return [...this.all];
  }

  get operations(): Operation[] {
    return this.open.flatMap((key) => key.operations);
  }

  /** `between` draws a whole number. */
  pick(between: (least: number, most: number) => number): Key {
    const at = between(0, LIVE_KEYS - 1);
    let key = this.live[at];
    if (!key || key.isRetired) {
      key = new Key(`${this.prefix}-${++this.made}`);
      this.live[at] = key;
      this.all.add(key);
    }
    return key;
  }

  /** Opens so many of the keys that were done with. */
  reopen(count: number): void {
    const taken = new Set(this.open.map(({ name }) => name));
    for (const { name, operations } of this.archive.sample(count))
      if (!taken.has(name)) this.all.add(new Key(name, operations));
  }

  forget(key: Key): void {
    this.all.delete(key);
  }
}
