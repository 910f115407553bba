import type { Origin } from "./record.js";
import { LogRecord } from "./record.js";

const RECENT_RECORDS = 2000;
const RECENT_BYTES = 4 * 1024 * 1024;
const TAIL_RECORDS = 12;
/** Senders name themselves, so their number needs a bound. */
const MAX_TAILS = 2000;

export type LogListener = (record: LogRecord) => void;

/** The consolidated log: numbers each record, hands it to the listeners, and remembers the latest. */
export class LogStore {
  private count = 0;
  private lastRead: Buffer | undefined;
  private lastReadAt = 0;
  private listeners: readonly LogListener[] = [];
  private readonly tails = new Map<string | undefined, LogRecord[]>();
  private older: LogRecord[] = [];
  private newer: LogRecord[] = [];
  private newerBytes = 0;

  /** `onTrouble` hears of a listener that could not deal with a record. The other listeners still get it. */
  constructor(private readonly onTrouble: (error: unknown) => void) {}

  /** The place of the last record so far. */
  get position(): number {
    return this.count;
  }

  /** The record keeps `bytes`, which must not change afterwards. */
  append(origin: Origin, bytes: Buffer, from = 0, to = bytes.length): void {
    // Lines that came in one read arrived at one time, and asking the clock costs more than a record does.
    if (bytes !== this.lastRead) this.lastReadAt = Date.now();
    this.lastRead = bytes;
    const record = new LogRecord(++this.count, this.lastReadAt, origin, bytes, from, to);
    this.remember(record);
    for (const listener of this.listeners) {
      try {
        listener(record);
      } catch (error) {
        this.onTrouble(error);
      }
    }
  }

  /** Returns the means to unsubscribe. */
  subscribe(listener: LogListener): () => void {
    this.listeners = [...this.listeners, listener];
    return () => {
      this.listeners = this.listeners.filter((other) => other !== listener);
    };
  }

  /** The records after `position`, as far as they are still in memory. */
  since(position: number): LogRecord[] {
    return [...this.older, ...this.newer].filter((record) => record.seq > position);
  }

  /** A node's last few records. */
  tail(node: string | undefined): readonly LogRecord[] {
    return this.tails.get(node)?.slice(-TAIL_RECORDS) ?? [];
  }

  private remember(record: LogRecord): void {
    if (this.newer.length >= RECENT_RECORDS || this.newerBytes >= RECENT_BYTES) {
      this.older = this.newer;
      this.newer = [];
      this.newerBytes = 0;
    }
    this.newer.push(record);
    this.newerBytes += record.to - record.from;
    const tail = this.tails.get(record.node);
    if (!tail && this.tails.size === MAX_TAILS) this.tails.clear();
    if (!tail) this.tails.set(record.node, [record]);
    else if (tail.push(record) === 2 * TAIL_RECORDS) tail.splice(0, TAIL_RECORDS);
  }
}
