import { CUT_NOTE, MAX_RECORD_BYTES } from "./record.js";

const FIRST_SIZE_BYTES = 256;
const NOTE = Buffer.from(CUT_NOTE);

/** Gathers the pieces of one record, up to the limit on a record's size. */
export class FrameBuffer {
  private bytes = Buffer.alloc(0);
  private size = 0;
  private cut = false;

  constructor(private readonly maxBytes: number = MAX_RECORD_BYTES) {}

  get isEmpty(): boolean {
    return this.size === 0;
  }

  add(piece: Buffer): void {
    const kept = Math.min(piece.length, this.maxBytes - this.size);
    this.cut ||= kept < piece.length;
    if (this.size + kept > this.bytes.length) {
      const grown = Buffer.allocUnsafe(Math.max(FIRST_SIZE_BYTES, 2 * (this.size + kept)));
      this.bytes.copy(grown, 0, 0, this.size);
      this.bytes = grown;
    }
    this.size += piece.copy(this.bytes, this.size, 0, kept);
  }

  /** Ends the record with `last`, and starts on the next. */
  take(last?: Buffer): Buffer {
    if (last && this.isEmpty && last.length <= this.maxBytes) return last;
    if (last) this.add(last);
    const whole = this.bytes.subarray(0, this.size);
    const record = this.cut ? Buffer.concat([whole, NOTE]) : whole;
    this.bytes = Buffer.alloc(0);
    this.size = 0;
    this.cut = false;
    return record;
  }
}
