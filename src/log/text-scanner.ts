import { LineSplitter, Unfinished } from "./line-splitter.js";
import type { PatternSet } from "./pattern-set.js";
import { INFO, LogRecord, type Origin } from "./record.js";
import { union } from "./regex/automaton.js";
import { BLOCK_BYTES, Sieve } from "./regex/sieve.js";
import { findByte } from "./words.js";

const LF = 0x0a;
const ORIGIN: Origin = { node: undefined, life: 0, stream: "file", app: undefined, severity: INFO };
/** Near misses are sought in so much of the text's start, and in so many of its last lines. */
const SAMPLE_BYTES = 64 * 1024;
const SAMPLE_LINES = 500;

/** Quicker than `lastIndexOf`, whose call costs more than a line's worth of steps. */
function startOfLine(bytes: Buffer, within: number): number {
  let at = within;
  while (at > 0 && bytes[at - 1] !== LF) at--;
  return at;
}

/** So much of the text before a block is kept, for a record that begins there. */
const LEAD_IN_BYTES = 4096;
const leadIns = new WeakMap<Buffer, Buffer>();

/** The lines before one that a scanner has just handed over, the latest first. */
export function* linesBefore({ bytes, from, seq }: LogRecord): Generator<LogRecord> {
  let number = seq;
  for (const text of [bytes.subarray(0, from), leadIns.get(bytes) ?? Buffer.alloc(0)])
    for (let end = text.length - 1; end > 0; ) {
      const start = text.lastIndexOf(LF, end - 1) + 1;
      yield new LogRecord(--number, 0, ORIGIN, Buffer.from(text.subarray(start, end)));
      end = start - 1;
    }
}

/**
 * Runs a set of patterns over plain text, in which each line is a message. Only the lines that may match
 * are taken apart. A record's `seq` is its line number. A chunk may be overwritten once it has been pushed.
 */
export class TextScanner {
  lines = 0;
  private readonly sieve = new Sieve();
  private readonly unfinished = new Unfinished();
  private readonly head = new Unfinished();
  private leadIn = Buffer.alloc(0);
  private last: { readonly after: number; readonly lines: Buffer } | undefined;

  constructor(
    private readonly set: PatternSet,
    private readonly onMatch: (record: LogRecord, numbers: readonly number[]) => void,
    /** While this holds, `onMatch` gets every line. It always gets one that is too long. */
    private readonly wantsNext: () => boolean = () => false,
  ) {}

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; at += BLOCK_BYTES)
      this.pushBlock(chunk.subarray(at, at + BLOCK_BYTES));
  }

  private pushBlock(chunk: Buffer): void {
    this.head.add(chunk, 0, Math.min(chunk.length, SAMPLE_BYTES - this.head.size));
    const start = chunk.indexOf(LF) + 1;
    const end = chunk.lastIndexOf(LF) + 1;
    if (start > 0) {
      this.unfinished.add(chunk, 0, start - 1);
      this.finishLine();
      if (end > start) this.scan(this.sieve.load(chunk.subarray(start, end)));
    }
    this.unfinished.add(chunk, end);
  }

  end(): void {
    if (this.unfinished.size > 0) this.finishLine();
  }

  /** Lines from the start and the end of the text. It can be asked once. */
  sample(): LogRecord[] {
    const recordsOf = (text: Buffer, before: number): LogRecord[] => {
      const splitter = new LineSplitter();
      return [...splitter.push(text), ...splitter.end()].map(
        (line, at) => new LogRecord(before + at + 1, 0, ORIGIN, line),
      );
    };
    return [
      ...recordsOf(this.head.take(), 0),
      ...(this.last ? recordsOf(this.last.lines, this.last.after).slice(-SAMPLE_LINES) : []),
    ];
  }

  private finishLine(): void {
    const line = this.unfinished.take();
    leadIns.set(line, this.leadIn);
    this.tryLine(line, 0, line.length);
    this.leadIn = Buffer.concat([
      this.leadIn.subarray(-LEAD_IN_BYTES),
      line.subarray(0, LEAD_IN_BYTES),
      Buffer.from([LF]),
    ]);
  }

  private scan(lines: Buffer): void {
    this.last = { after: this.lines, lines };
    leadIns.set(lines, this.leadIn);
    this.leadIn = Buffer.from(lines.subarray(-LEAD_IN_BYTES));
    const hits = this.set.sift(this.sieve, lines);
    let done = 0;
    for (let next = 0; done < lines.length; ) {
      const at = !hits || this.wantsNext() ? done : hits[next]?.at;
      if (at === undefined) break;
      const start = at === done ? at : startOfLine(lines, at);
      const end = findByte(lines, LF, at, lines.length);
      let candidates: readonly number[] | undefined = hits && [];
      for (let hit = hits?.[next]; hit && hit.at <= end; hit = hits?.[++next]) {
        candidates = candidates && hit.found && union(candidates, hit.found);
      }
      if (start > done) this.lines += this.sieve.countLines(done, start);
      this.tryLine(lines, start, end, candidates);
      done = end + 1;
    }
    this.lines += this.sieve.countLines(done, lines.length);
  }

  private tryLine(bytes: Buffer, from: number, to: number, candidates?: readonly number[]): void {
    // Matching makes the record's message, which then outlasts the bytes.
    const record = new LogRecord(++this.lines, 0, ORIGIN, bytes, from, to);
    const numbers = candidates ? this.set.matchingAmong(candidates, record) : this.set.matching(record);
    if (numbers.length > 0 || record.cut || this.wantsNext()) this.onMatch(record, numbers);
  }
}
