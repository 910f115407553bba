import { FrameBuffer } from "./frame-buffer.js";
import { MAX_RECORD_BYTES } from "./record.js";

const [NUL, LF, SPACE, ZERO, NINE, OPEN] = [0, 0x0a, 0x20, 0x30, 0x39, 0x3c];
const MAX_COUNT_DIGITS = 9;
/** Room for a header beside a message of the greatest size. */
const HEADER_BYTES = 1024;

/** Cuts a TCP syslog stream into frames: by octet count, or at LF or NUL (RFC 6587). */
export class Framer {
  /** Switched off for a sender that is known to end frames with LF only, and may pass NUL on as text. */
  nulEndsFrame = true;

  private readonly frame = new FrameBuffer(MAX_RECORD_BYTES + HEADER_BYTES);
  private state: "start" | "counted" | "delimited" = "start";
  /** The digits, and perhaps the space, of what may turn out to be an octet count. */
  private prefix = "";
  private bytesLeft = 0;

  constructor(private readonly onFrame: (frame: Buffer) => void) {}

  push(chunk: Buffer): void {
    let at = 0;
    while (at < chunk.length) {
      if (this.state === "start") at = this.readStart(chunk, at);
      else if (this.state === "counted") at = this.readCounted(chunk, at);
      else at = this.readDelimited(chunk, at);
    }
  }

  /** The stream is over: what there is of the last frame is delivered. */
  end(): void {
    this.keepPrefixAsText();
    this.deliver();
  }

  private readStart(chunk: Buffer, at: number): number {
    const byte = chunk[at] ?? NUL;
    const { prefix } = this;
    if (prefix.endsWith(" ")) {
      if (byte === OPEN) {
        this.bytesLeft = Number(prefix);
        this.prefix = "";
        this.state = "counted";
        return at;
      }
    } else {
      const isDigit = byte <= NINE && byte >= (prefix ? ZERO : ZERO + 1);
      if (isDigit ? prefix.length < MAX_COUNT_DIGITS : byte === SPACE && prefix) {
        this.prefix += String.fromCharCode(byte);
        return at + 1;
      }
    }
    this.keepPrefixAsText();
    this.state = "delimited";
    return at;
  }

  private readCounted(chunk: Buffer, at: number): number {
    const piece = chunk.subarray(at, at + this.bytesLeft);
    this.bytesLeft -= piece.length;
    if (this.bytesLeft === 0) this.deliver(piece);
    else this.frame.add(piece);
    return at + piece.length;
  }

  private readDelimited(chunk: Buffer, at: number): number {
    let end = at;
    while (end < chunk.length && chunk[end] !== LF && !(chunk[end] === NUL && this.nulEndsFrame)) end++;
    if (end < chunk.length) this.deliver(chunk.subarray(at, end));
    else this.frame.add(chunk.subarray(at));
    return end + 1;
  }

  private keepPrefixAsText(): void {
    if (this.prefix) this.frame.add(Buffer.from(this.prefix));
    this.prefix = "";
  }

  private deliver(last?: Buffer): void {
    this.state = "start";
    const frame = this.frame.take(last);
    if (frame.length > 0) this.onFrame(frame);
  }
}
