import { extend, MAX_FRAME_BYTES } from "./line-splitter.js";
import type { Bytes } from "./record.js";

const [LF, CR, ONE, NINE] = [0x0a, 0x0d, 0x31, 0x39];
/** A count stands before a priority. So `42 retries left` is text. */
const COUNT = /[1-9]\d{0,8} (?=<\d{1,3}>)/y;
const MAY_BECOME_COUNT = /[1-9]\d{0,8}(?: (?:<\d{0,3})?)?$/y;

/** Cuts a TCP syslog stream into frames: by octet count, or at LF, CRLF or NUL (RFC 6587). */
export class Framer {
  /** Switched off for a sender that is known to end frames with LF only, and to pass NUL and CR on as text. */
  guessesLineEnds = true;

  private state: "start" | "counted" | "delimited" = "start";
  /** The start of what may turn out to be an octet count. */
  private undecided: Bytes = "";
  private frame: Bytes = "";
  /** Whether the frame was too long and has been delivered, so that the rest of it is to be passed over. */
  private overflowed = false;
  private bytesLeft = 0;
  // The next LF and NUL in the chunk, or its length. Remembered, so that one that is far away is sought once.
  private nextLf = -1;
  private nextNul = -1;

  constructor(private readonly onFrame: (frame: Bytes) => void) {}

  push(bytes: Bytes): void {
    const chunk = this.undecided + bytes;
    this.undecided = "";
    this.nextLf = -1;
    this.nextNul = -1;
    for (let at = 0; at < chunk.length; ) {
      if (this.state === "start") at = this.readStart(chunk, at);
      if (this.state === "counted") at = this.readCounted(chunk, at);
      else if (this.state === "delimited") at = this.readDelimited(chunk, at);
    }
  }

  /** The stream is over: what there is of the last frame is delivered. */
  end(): void {
    this.finish(this.undecided, undefined);
    this.undecided = "";
  }

  private readStart(chunk: Bytes, at: number): number {
    const first = chunk.charCodeAt(at);
    if (first >= ONE && first <= NINE) {
      COUNT.lastIndex = at;
      if (COUNT.test(chunk)) {
        this.bytesLeft = Number.parseInt(chunk.slice(at, COUNT.lastIndex), 10);
        this.state = "counted";
        return COUNT.lastIndex;
      }
      MAY_BECOME_COUNT.lastIndex = at;
      if (MAY_BECOME_COUNT.test(chunk)) {
        this.undecided = chunk.slice(at);
        return chunk.length;
      }
    }
    this.state = "delimited";
    return at;
  }

  private readCounted(chunk: Bytes, at: number): number {
    const piece = chunk.slice(at, at + this.bytesLeft);
    this.bytesLeft -= piece.length;
    // Some senders count a line end too.
    if (this.bytesLeft === 0) this.finish(piece, LF);
    else this.add(piece);
    return at + piece.length;
  }

  private readDelimited(chunk: Bytes, at: number): number {
    if (this.nextLf < at) this.nextLf = (chunk.indexOf("\n", at) + 1 || chunk.length + 1) - 1;
    if (this.nextNul < at) this.nextNul = (chunk.indexOf("\0", at) + 1 || chunk.length + 1) - 1;
    const end = this.guessesLineEnds ? Math.min(this.nextLf, this.nextNul) : this.nextLf;
    if (end === chunk.length) this.add(chunk.slice(at));
    else this.finish(chunk.slice(at, end), end === this.nextLf && this.guessesLineEnds ? CR : undefined);
    return end + 1;
  }

  private add(piece: Bytes): void {
    if (this.overflowed) return;
    this.frame = extend(this.frame, piece);
    if (this.frame.length < MAX_FRAME_BYTES) return;
    this.overflowed = true;
    this.onFrame(this.frame);
    this.frame = "";
  }

  /** `trailer` is a last byte that belongs to the framing, if it is there. */
  private finish(piece: Bytes, trailer: number | undefined): void {
    const whole = this.overflowed ? "" : extend(this.frame, piece);
    const frame = whole.charCodeAt(whole.length - 1) === trailer ? whole.slice(0, -1) : whole;
    this.state = "start";
    this.frame = "";
    this.overflowed = false;
    if (frame) this.onFrame(frame);
  }
}
