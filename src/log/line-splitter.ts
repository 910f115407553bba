import { MAX_RECORD_BYTES } from "./record.js";

const LF = 0x0a;
const NOTHING = Buffer.alloc(0);

/** A little more than a record may hold, with room for a header, so that the record is seen to be too long. */
export const MAX_FRAME_BYTES = MAX_RECORD_BYTES + 64 * 1024;

/** Gathers the pieces of one line, up to the limit. */
export class Unfinished {
  size = 0;
  private bytes = NOTHING;

  add(bytes: Buffer, from = 0, to = bytes.length): void {
    const size = Math.min(MAX_FRAME_BYTES, this.size + to - from);
    if (size > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], Math.min(MAX_FRAME_BYTES, 2 * size));
    bytes.copy(this.bytes, this.size, from, from + size - this.size);
    this.size = size;
  }

  take(): Buffer {
    const line = this.bytes.subarray(0, this.size);
    this.bytes = NOTHING;
    this.size = 0;
    return line;
  }
}

/** Cuts a stream of bytes into lines. */
export class LineSplitter {
  private readonly unfinished = new Unfinished();

  /** The lines that this chunk completes, without their LF. */
  push(chunk: Buffer): Buffer[] {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      const isWhole = this.unfinished.size === 0;
      if (!isWhole) this.unfinished.add(chunk, start, end);
      lines.push(isWhole ? chunk.subarray(start, end) : this.unfinished.take());
      start = end + 1;
    }
    this.unfinished.add(chunk, start);
    return lines;
  }

  /** The last line, if it has no line end. */
  end(): Buffer[] {
    return this.unfinished.size > 0 ? [this.unfinished.take()] : [];
  }
}
