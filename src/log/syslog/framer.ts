import { MAX_FRAME_BYTES, Unfinished } from "../line-splitter.js";

const NUL = 0;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const ZERO = 0x30;
const OPEN = 0x3c;
const CLOSE = 0x3e;
const NO_TRAILER = -1;
const MAX_COUNT_DIGITS = 9;
const MAX_PRIORITY_DIGITS = 3;

function isDigit(byte: number | undefined): boolean {
  return byte !== undefined && byte >= ZERO && byte <= ZERO + 9;
}

/** Cuts a TCP syslog stream into frames: by octet count, or at LF, CRLF or NUL (RFC 6587). */
export class Framer {
  /** Switched off for a sender that is known to end frames with LF only, and to pass NUL and CR on as text. */
  guessesLineEnds = true;

  private state: "start" | "counted" | "delimited" = "start";
  /** The start of what may turn out to be an octet count. */
  private undecided: Buffer | undefined;
  private readonly frame = new Unfinished();
  /** Whether the frame was too long and has been delivered, so that the rest of it is to be passed over. */
  private overflowed = false;
  private bytesLeft = 0;

  constructor(private readonly onFrame: (bytes: Buffer, from: number, to: number) => void) {}

  push(bytes: Buffer): void {
    const chunk = this.undecided ? Buffer.concat([this.undecided, bytes]) : bytes;
    this.undecided = undefined;
    for (let at = 0; at < chunk.length; ) {
      if (this.state === "start") at = this.readStart(chunk, at);
      if (this.state === "counted") at = this.readCounted(chunk, at);
      else if (this.state === "delimited") at = this.readDelimited(chunk, at);
    }
  }

  /** The stream is over: what there is of the last frame is delivered. */
  end(): void {
    const rest = this.undecided ?? Buffer.alloc(0);
    this.undecided = undefined;
    this.finish(rest, 0, rest.length, NO_TRAILER);
  }

  /** A count is digits and a space before a priority. So `42 retries left` is text. */
  private readStart(chunk: Buffer, start: number): number {
    let at = start;
    let count = 0;
    if (chunk[at] !== ZERO) {
      while (at - start < MAX_COUNT_DIGITS && isDigit(chunk[at]))
        count = 10 * count + (chunk[at++] as number) - ZERO;
    }
    const frameAt = at + 1;
    if (count > 0 && chunk[at] === SPACE && chunk[++at] === OPEN && isDigit(chunk[++at])) {
      while (at <= frameAt + MAX_PRIORITY_DIGITS && isDigit(chunk[at])) at++;
      if (chunk[at] === CLOSE) {
        this.bytesLeft = count;
        this.state = "counted";
        return frameAt;
      }
    }
    if (at < chunk.length) this.state = "delimited";
    else this.undecided = chunk.subarray(start);
    return this.undecided ? at : start;
  }

  private readCounted(chunk: Buffer, at: number): number {
    const end = Math.min(chunk.length, at + this.bytesLeft);
    this.bytesLeft -= end - at;
    // Some senders count a line end too.
    if (this.bytesLeft === 0) this.finish(chunk, at, end, LF);
    else this.add(chunk, at, end);
    return end;
  }

  private readDelimited(chunk: Buffer, at: number): number {
    const other = this.guessesLineEnds ? NUL : LF;
    let end = at;
    for (const { length } = chunk; end < length; end++) {
      const byte = chunk[end] as number;
      if (byte <= LF && (byte === LF || byte === other)) break;
    }
    if (end === chunk.length) this.add(chunk, at, end);
    else this.finish(chunk, at, end, chunk[end] === LF && this.guessesLineEnds ? CR : NO_TRAILER);
    return end + 1;
  }

  private add(chunk: Buffer, from: number, to: number): void {
    if (this.overflowed) return;
    this.frame.add(chunk, from, to);
    this.overflowed = this.frame.size === MAX_FRAME_BYTES;
    if (this.overflowed) this.onFrame(this.frame.take(), 0, MAX_FRAME_BYTES);
  }

  /** `trailer` is a last byte that belongs to the framing, if it is there. */
  private finish(chunk: Buffer, from: number, to: number, trailer: number): void {
    const { frame, overflowed } = this;
    this.state = "start";
    this.overflowed = false;
    if (frame.size > 0) {
      frame.add(chunk, from, to);
      const whole = frame.take();
      this.finish(whole, 0, whole.length, trailer);
    } else if (!overflowed && to > from) {
      const end = chunk[to - 1] === trailer ? to - 1 : to;
      if (end > from) this.onFrame(chunk, from, end);
    }
  }
}
