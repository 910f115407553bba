import { extend } from "./line-splitter.js";
import type { PatternSet } from "./pattern-set.js";
import type { Bytes, LogRecord, Origin } from "./record.js";
import { INFO, makeRecord } from "./record.js";

const LF = 0x0a;
const ORIGIN: Origin = { node: undefined, life: 0, stream: "file", app: undefined, severity: INFO };
/** Near misses are sought in so much of the text's start, and of its end. */
const SAMPLE_BYTES = 128 * 1024;

/** Counts line ends in a buffer, four bytes at a time. */
function countLines(bytes: Buffer, words: Int32Array, from: number, to: number): number {
  const skew = words.byteOffset - bytes.byteOffset;
  let [count, at] = [0, from];
  for (; at < to && (at - skew) & 3; at++) if (bytes[at] === LF) count++;
  const end = (to - skew) >> 2;
  let word = (at - skew) >> 2;
  if (at < to && word < end) {
    for (; word < end; word++) {
      // The top bit is left set in each byte that was LF.
      const x = (words[word] as number) ^ 0x0a0a0a0a;
      const ends = ~(((x & 0x7f7f7f7f) + 0x7f7f7f7f) | x | 0x7f7f7f7f);
      count += Math.imul(ends >>> 7, 0x01010101) >>> 24;
    }
    at = 4 * end + skew;
  }
  for (; at < to; at++) if (bytes[at] === LF) count++;
  return count;
}

function wordsOf({ buffer, byteOffset, length }: Buffer): Int32Array {
  const skew = -byteOffset & 3;
  return length < skew ? new Int32Array(0) : new Int32Array(buffer, byteOffset + skew, (length - skew) >> 2);
}

/**
 * Runs a set of patterns over plain text, in which each line is a message. Only the lines that may match
 * are taken apart. A record's `seq` is its line number.
 */
export class TextScanner {
  lines = 0;
  private unfinished: Bytes = "";
  private readonly samples: { readonly after: number; readonly text: Bytes }[] = [];
  private sampledBytes = 0;
  private readonly last = { after: 0, bytes: Buffer.allocUnsafe(SAMPLE_BYTES), size: 0 };

  constructor(
    private readonly set: PatternSet,
    private readonly onMatch: (record: LogRecord, numbers: readonly number[]) => void,
  ) {}

  push(chunk: Buffer): void {
    const start = chunk.indexOf(LF) + 1;
    const end = chunk.lastIndexOf(LF) + 1;
    if (start > 0) {
      this.unfinished = extend(this.unfinished, chunk.toString("latin1", 0, start - 1));
      this.finishLine();
      if (end > start) this.scan(chunk.subarray(start, end));
    }
    this.unfinished = extend(this.unfinished, chunk.toString("latin1", end));
  }

  end(): void {
    if (this.unfinished) this.finishLine();
  }

  /** Lines from the start and the end of the text. */
  sample(): LogRecord[] {
    const { after, bytes, size } = this.last;
    return [...this.samples, { after, text: bytes.toString("latin1", 0, size) }].flatMap((sample) =>
      sample.text.split("\n").map((line, at) => makeRecord(sample.after + at + 1, 0, ORIGIN, line)),
    );
  }

  private finishLine(): void {
    const line = this.unfinished;
    this.unfinished = "";
    if (this.sampledBytes < SAMPLE_BYTES) this.keep(line);
    this.tryLine(line);
  }

  private keep(text: Bytes): void {
    this.samples.push({ after: this.lines, text });
    this.sampledBytes += text.length + 1;
  }

  private scan(lines: Buffer): void {
    if (this.sampledBytes < SAMPLE_BYTES) this.keep(lines.toString("latin1", 0, SAMPLE_BYTES));
    else Object.assign(this.last, { after: this.lines, size: lines.copy(this.last.bytes) });
    const hits = this.set.sift(lines);
    if (!hits) {
      for (const line of lines.toString("latin1", 0, lines.length - 1).split("\n")) this.tryLine(line);
      return;
    }
    const words = wordsOf(lines);
    let done = 0;
    for (const hit of hits) {
      let start = hit;
      while (start > done && lines[start - 1] !== LF) start--;
      let end = hit;
      while (lines[end] !== LF) end++;
      this.lines += countLines(lines, words, done, start);
      this.tryLine(lines.toString("latin1", start, end));
      done = end + 1;
    }
    this.lines += countLines(lines, words, done, lines.length);
  }

  private tryLine(line: Bytes): void {
    const record = makeRecord(++this.lines, 0, ORIGIN, line);
    const numbers = this.set.matching(record);
    if (numbers.length > 0) this.onMatch(record, numbers);
  }
}
