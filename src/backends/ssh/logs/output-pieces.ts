import { PIECE_BYTES } from "../../linux/output-tag.js";

const LF = 0x0a;
/** Longer than the last words, which are so never cut in two. */
const RESERVE_BYTES = 100;

/**
 * Cuts one output of a life into messages. A long line goes in pieces and not cut short, as a marker may be
 * at its end. The output ends with a line that ends in `lastWord` and the life's exit status.
 */
export class OutputPieces {
  status: number | undefined;
  private held: Buffer = Buffer.alloc(0);
  private readonly ending: RegExp;

  constructor(private readonly lastWord: string) {
    this.ending = new RegExp(`${lastWord} (\\d+)$`);
  }

  push(chunk: Buffer): Buffer[] {
    const pieces: Buffer[] = [];
    const bytes = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    const mayEnd = bytes.includes(this.lastWord);
    let start = 0;
    const cutUpTo = (end: number): void => {
      for (; end - start >= PIECE_BYTES; start += PIECE_BYTES)
        pieces.push(bytes.subarray(start, start + PIECE_BYTES));
    };
    for (let end = bytes.indexOf(LF); end >= 0 && this.status === undefined; end = bytes.indexOf(LF, start)) {
      const last =
        mayEnd && this.ending.exec(bytes.toString("latin1", Math.max(start, end - RESERVE_BYTES), end));
      const textEnd = end - (last ? last[0].length : 0);
      if (last) this.status = Number(last[1]);
      cutUpTo(textEnd);
      // A full piece says that the line goes on, so a line's last piece may have to be empty.
      pieces.push(bytes.subarray(start, textEnd));
      start = end + 1;
    }
    if (this.status !== undefined) start = bytes.length;
    cutUpTo(bytes.length - RESERVE_BYTES);
    this.held = bytes.subarray(start);
    return pieces;
  }

  /** What is left of an output that was cut off. */
  end(): Buffer[] {
    return this.held.length > 0 ? this.push(Buffer.from("\n")) : [];
  }
}
