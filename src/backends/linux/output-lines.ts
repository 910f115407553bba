import { Unfinished } from "../../log/line-splitter.js";
import type { Origin } from "../../log/record.js";
import type { LogStore } from "../../log/store.js";
import type { Markers } from "./markers.js";

/** Longer than any marker. */
const TAIL_BYTES = 100;

/** Puts the lines of one output together again, after Docker or a marker has cut them in pieces. */
export class OutputLines {
  private readonly unfinished = new Unfinished();
  /** The end of the unfinished line. It is kept even if the line is too long, since a marker may start in it. */
  private tail: Buffer | undefined;

  constructor(
    private readonly store: LogStore,
    private readonly origin: Origin,
    private readonly markers: Markers,
  ) {}

  add(bytes: Buffer, from: number, to: number, goesOn: boolean): void {
    if (this.tail) {
      const joined = Buffer.concat([this.tail, bytes.subarray(from, to)]);
      this.tail = undefined;
      this.add(joined, 0, joined.length, goesOn);
      return;
    }
    // A marker may land in the middle of a line, which then goes on after it.
    const pausesAt = goesOn ? to : this.markers.claim(bytes, from, to);
    if (pausesAt !== undefined) {
      const tailAt = Math.max(from, pausesAt - TAIL_BYTES);
      this.unfinished.add(bytes, from, tailAt);
      this.tail = bytes.subarray(tailAt, pausesAt);
    } else if (this.unfinished.size > 0) {
      this.unfinished.add(bytes, from, to);
      this.finish();
    } else if (to > from) this.store.append(this.origin, bytes, from, to);
  }

  finish(): void {
    if (this.tail) this.unfinished.add(this.tail);
    this.tail = undefined;
    if (this.unfinished.size > 0) this.store.append(this.origin, this.unfinished.take());
  }
}
