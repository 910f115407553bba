import { append, read, replace } from "./files.mjs";
import type { Entry, Snapshot } from "./messages.mjs";

interface Promises {
  readonly term: number;
  readonly votedFor?: string;
}

function linesOf(records: readonly (Entry | Snapshot)[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

/** What a node must remember through a crash: its term, its vote and its log, which opens with a snapshot. */
export class Journal {
  promises: Promises = JSON.parse(read("term") ?? '{"term":0}');
  snapshot: Snapshot;
  /** Those that follow the snapshot. */
  private entries: Entry[];

  constructor() {
    // What follows the last line end is a write that a crash cut short.
    const [snapshot, ...entries] = (read("journal") ?? "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    this.snapshot = snapshot ?? { length: 0, term: 0, values: [] };
    this.entries = entries;
    this.rewrite();
  }

  /** The entries that the snapshot stands for count too. */
  get length(): number {
    return this.snapshot.length + this.entries.length;
  }

  /** The term of the last of the first `length` entries, which must be at least those of the snapshot. */
  termAt(length: number): number {
    return this.entries[length - this.snapshot.length - 1]?.term ?? this.snapshot.term;
  }

  /** Whether the first `length` entries are those of a leader's log in which they end in this term. */
  matches(length: number, term: number): boolean {
    // A snapshot has only committed entries, and every leader has those.
    return length < this.snapshot.length || (length <= this.length && this.termAt(length) === term);
  }

  slice(from: number, to = this.length): Entry[] {
    return this.entries.slice(from - this.snapshot.length, to - this.snapshot.length);
  }

  promise(promises: Promises): void {
    this.promises = promises;
    replace("term", JSON.stringify(promises));
  }

  append(entries: readonly Entry[]): void {
    this.entries.push(...entries);
    append("journal", linesOf(entries));
  }

  truncate(length: number): void {
    this.entries = this.slice(this.snapshot.length, length);
    this.rewrite();
  }

  /** Puts a later snapshot in place of the entries that it stands for. */
  compact(snapshot: Snapshot): void {
    this.entries = this.matches(snapshot.length, snapshot.term) ? this.slice(snapshot.length) : [];
    this.snapshot = snapshot;
    this.rewrite();
  }

  private rewrite(): void {
    replace("journal", linesOf([this.snapshot, ...this.entries]));
  }
}
