import type { Bytes } from "./record.js";
import { MAX_RECORD_BYTES } from "./record.js";

/** A little more than a record may hold, with room for a header, so that the record is seen to be too long. */
export const MAX_FRAME_BYTES = MAX_RECORD_BYTES + 64 * 1024;

/** Adds a piece to an unfinished line, unless that is too long already. */
export function extend(unfinished: Bytes, piece: Bytes): Bytes {
  return unfinished.length + piece.length <= MAX_FRAME_BYTES
    ? unfinished + piece
    : unfinished + piece.slice(0, Math.max(0, MAX_FRAME_BYTES - unfinished.length));
}

/** Cuts a stream of bytes into lines, holding no more than one record's worth of an unfinished one. */
export class LineSplitter {
  private unfinished: Bytes = "";

  /** The lines that this chunk completes, without their LF. */
  push(chunk: Buffer): Bytes[] {
    const lines = chunk.toString("latin1").split("\n");
    lines[0] = extend(this.unfinished, lines[0] ?? "");
    this.unfinished = lines.pop() ?? "";
    return lines;
  }

  /** The last line, if it has no line end. */
  end(): Bytes[] {
    const { unfinished } = this;
    this.unfinished = "";
    return unfinished ? [unfinished] : [];
  }
}
