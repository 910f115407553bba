import type { LogRecord } from "./record.js";

const RECENT_RECORDS = 5000;
const RECENT_CHARS = 8 * 1024 * 1024;
const TAIL_RECORDS = 12;

export type LogListener = (record: LogRecord) => void;

/** The consolidated log: numbers each record, hands it to the listeners, and remembers the latest. */
export class LogStore {
  private count = 0;
  private readonly listeners = new Set<LogListener>();
  private readonly tails = new Map<string | undefined, LogRecord[]>();
  private older: LogRecord[] = [];
  private newer: LogRecord[] = [];
  private newerChars = 0;

  /** The place of the last record so far. */
  get position(): number {
    return this.count;
  }

  append(fields: Omit<LogRecord, "seq" | "time">): void {
    const record: LogRecord = { seq: ++this.count, time: Date.now(), ...fields };
    this.remember(record);
    for (const listener of this.listeners) listener(record);
  }

  /** Returns the means to unsubscribe. */
  subscribe(listener: LogListener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** The records after `position`, as far as they are still in memory. */
  since(position: number): LogRecord[] {
    return [...this.older, ...this.newer].filter((record) => record.seq > position);
  }

  /** A node's last few records. */
  tail(node: string | undefined): readonly LogRecord[] {
    return this.tails.get(node) ?? [];
  }

  private remember(record: LogRecord): void {
    if (this.newer.length >= RECENT_RECORDS || this.newerChars >= RECENT_CHARS) {
      this.older = this.newer;
      this.newer = [];
      this.newerChars = 0;
    }
    this.newer.push(record);
    this.newerChars += record.message.length;
    const tail = this.tails.get(record.node) ?? [];
    if (tail.push(record) > TAIL_RECORDS) tail.shift();
    this.tails.set(record.node, tail);
  }
}
