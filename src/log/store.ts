import { setImmediate } from "node:timers/promises";
import { LogRecord, type Origin } from "./record.js";

const RECENT_RECORDS = 2000;
const RECENT_BYTES = 4 * 1024 * 1024;
const TAIL_RECORDS = 12;
const TAIL_BYTES = 2048;
/** A new connection takes one turn of the event loop to accept, and another to read. */
const IDLE_TURNS = 4;
const MAX_CATCH_UP_TURNS = 200;
/** Senders name themselves, so their number needs a bound. */
const MAX_TAILS = 2000;

export type LogListener = (record: LogRecord) => void;

/** The consolidated log: numbers each record, hands it to the listeners, and remembers the latest. */
export class LogStore {
  private lastRead: Buffer | undefined;
  private lastReadAt = 0;
  private listeners: readonly LogListener[] = [];
  private readonly tails = new Map<string | undefined, LogRecord[]>();
  private older: LogRecord[] = [];
  private newer: LogRecord[] = [];
  private newerBytes = 0;

  /**
   * `onTrouble` hears of a listener that could not deal with a record. The other listeners still get it.
   * `count` is how many records came before this store.
   */
  constructor(
    private readonly onTrouble: (error: unknown) => void,
    private count = 0,
  ) {}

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

  /** Gives what is already in this machine's sockets and pipes its turn to be read. */
  async catchUp(): Promise<void> {
    for (let turn = 0, idle = 0; turn < MAX_CATCH_UP_TURNS && idle < IDLE_TURNS; turn++) {
      const before = this.count;
      await setImmediate();
      idle = this.count === before ? idle + 1 : 0;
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

  /** The records before this one, the latest first, as far as they are still in memory. */
  *before({ seq }: LogRecord): Generator<LogRecord> {
    for (const records of [this.newer, this.older])
      for (let at = records.length - 1; at >= 0; at--)
        if ((records[at] as LogRecord).seq < seq) yield records[at] as LogRecord;
  }

  /** A node's last few records. */
  tail(node: string | undefined): readonly LogRecord[] {
    return this.tails.get(node)?.slice(-TAIL_RECORDS) ?? [];
  }

  /** A record holds on to the whole read that it came in. So those that only a tail still needs are copied. */
  private releaseOldReads(): void {
    const [first = 0, last = 0] = [this.older[0]?.seq, this.older.at(-1)?.seq];
    for (const tail of this.tails.values()) {
      tail.splice(0, tail.length - TAIL_RECORDS);
      for (let at = 0; at < tail.length; at++) {
        const record = tail[at] as LogRecord;
        if (record.seq > last) break;
        if (record.seq < first) continue;
        const { seq, time, bytes, from, to } = record;
        const copy = Buffer.allocUnsafeSlow(Math.min(to - from, TAIL_BYTES));
        bytes.copy(copy, 0, from, to);
        tail[at] = new LogRecord(seq, time, record, copy);
      }
    }
  }

  private remember(record: LogRecord): void {
    if (this.newer.length >= RECENT_RECORDS || this.newerBytes >= RECENT_BYTES) {
      this.releaseOldReads();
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
