import { writeSync } from "node:fs";
import { codeOf } from "../base/errors.js";
import { type LogRecord, SEVERITIES } from "./record.js";
import { LABEL, logLine, timeStamp } from "./text.js";
import { viewOf, wordsOf } from "./words.js";

const BUFFER_BYTES = 256 * 1024;
const FULL_PIPE_WAIT_MS = 2;
const NEVER_SET = new Int32Array(new SharedArrayBuffer(4));
const LF = 0x0a;
const MAX_NAMES = 10_000;
/** For the time, the severity, the line end, and a copy that runs past its end. */
const SPARE_BYTES = 64;
const TOP_BITS = 0x80808080 | 0;

/**
 * Text that starts many lines: its size, then its bytes eight at a time, which makes it quick to copy.
 * Printable text never has the bits of a NaN, which a copy might change.
 */
type Piece = readonly number[];

function pieceOf(text: string): Piece {
  const bytes = Buffer.from(text + " ".repeat(7));
  const piece = [bytes.length - 7];
  for (let at = 0; at + 8 <= bytes.length; at += 8) piece.push(bytes.readDoubleLE(at));
  return piece;
}

/** The pieces for the names in use. */
class Pieces {
  private readonly known = new Map<string | undefined, Piece>();

  constructor(private readonly textOf: (name: string | undefined) => string) {}

  of(name: string | undefined): Piece {
    const known = this.known.get(name);
    if (known) return known;
    if (this.known.size === MAX_NAMES) this.known.clear();
    const piece = pieceOf(this.textOf(name));
    this.known.set(name, piece);
    return piece;
  }
}

const SEVERITY_PIECES = SEVERITIES.map((_, severity) => pieceOf(LABEL.severity(severity)));

/** Sets a top bit if some byte may need escaping or decoding, or is the `#` that may start a colour code. */
function specialBytes(word: number): number {
  return (word - 0x20202020) | (word + 0x01010101) | ((word ^ 0x23232323) - 0x01010101);
}

/** Writes lines in batches. It blocks until they are out, so a flood slows its sender and fills no memory. */
export class LineWriter {
  private readonly buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  private readonly words = viewOf(this.buffer);
  private size = 0;
  private isDue = false;
  private stamp = { time: Number.NaN, piece: pieceOf("") };
  private readonly nodes = new Pieces(LABEL.node);
  private readonly apps = new Pieces(LABEL.app);

  /** `write` gets whole lines, and must be done with their bytes when it returns. */
  constructor(private readonly write: (bytes: Buffer) => void) {}

  line(text: string): void {
    // No UTF-16 code unit takes more than three bytes.
    if (this.makeRoom(3 * text.length + 1)) this.size += this.buffer.write(`${text}\n`, this.size);
    else this.write(Buffer.from(`${text}\n`));
  }

  /** Writes what `logLine` gives, but copies the bytes of a plain line and makes no string of them. */
  record(record: LogRecord): void {
    const { from, to, time } = record;
    if (time !== this.stamp.time) this.stamp = { time, piece: pieceOf(`${timeStamp(time)} `) };
    const node = this.nodes.of(record.node);
    const app = this.apps.of(record.app);
    if (this.makeRoom((node[0] as number) + (app[0] as number) + to - from + SPARE_BYTES)) {
      let at = this.put(this.stamp.piece, this.size);
      at = this.put(node, at);
      at = this.put(SEVERITY_PIECES[record.severity] as Piece, at);
      at = this.put(app, at);
      if (this.putIfPlain(record.bytes, from, to, at)) {
        this.size = at + to - from;
        this.buffer[this.size++] = LF;
        return;
      }
    }
    this.line(logLine(record));
  }

  flush(): void {
    const { size } = this;
    this.size = 0;
    if (size > 0) this.write(this.buffer.subarray(0, size));
  }

  private put(piece: Piece, at: number): number {
    const { words } = this;
    for (let part = 1; part < piece.length; part++)
      words.setFloat64(at + 8 * part - 8, piece[part] as number, true);
    return at + ((piece[0] as number) | 0);
  }

  private putIfPlain(bytes: Buffer, from: number, to: number, target: number): boolean {
    const { words } = this;
    const source = wordsOf(bytes);
    const shift = target - from;
    let special = 0;
    let at = from;
    for (; at + 4 <= to; at += 4) {
      const word = source.getInt32(at, true);
      special |= specialBytes(word);
      words.setInt32(at + shift, word, true);
    }
    if (at < to) {
      // The last word overlaps the one before it.
      if (at === from) return false;
      const word = source.getInt32(to - 4, true);
      special |= specialBytes(word);
      words.setInt32(to - 4 + shift, word, true);
    }
    return (special & TOP_BITS) === 0;
  }

  /** Returns whether so many bytes fit. */
  private makeRoom(size: number): boolean {
    if (this.size + size > BUFFER_BYTES) this.flush();
    if (!this.isDue) {
      this.isDue = true;
      setImmediate(() => {
        this.isDue = false;
        this.flush();
      });
    }
    return size <= BUFFER_BYTES;
  }
}

export function writeFully(fd: number, bytes: Buffer, onError: (error: unknown) => void): void {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(fd, bytes, done);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") {
        onError(error);
        return;
      }
      Atomics.wait(NEVER_SET, 0, 0, FULL_PIPE_WAIT_MS);
    }
  }
}
