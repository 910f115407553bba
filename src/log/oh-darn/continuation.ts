// Which lines belong to the record before them, such as those of a stack trace.
import { ERROR_LEVEL, levelOf } from "../level.js";
import type { LogRecord } from "../record.js";

/** A program writes the lines of a record together. One that comes later than this is about something else. */
export const MOST_GAP_MS = 500;
/** A logged traceback is written at once with its message. A later one is an uncaught exception of its own. */
const MOST_TRACEBACK_GAP_MS = 100;
const READ_CHARS = 300;

const TRACEBACK = /Traceback \(most recent call last\):$/;
const PYTHON_EXCEPTION = /^(?![A-Z]+:)[A-Za-z_][\w.<>]*(?::|$)/;
const CHAINED = /^(?:During handling of the above exception|The above exception was the direct cause)/;
const EXCEPTION =
  /^(?:Caused by: |(?:[a-z][\w$]*\.)+[A-Z][\w$]*(?:Exception|Error|Throwable)[\w$]*(?::|$)|[A-Z]\w+(?:Exception|Error)\b(?: \[\w+\])?:)/;
const GO_FRAME =
  /^(?:goroutine \d+ |created by |\[signal |runtime stack:|exit status \d|[\w./-]+\.\S*\(.*\)$|panic\()/;
const TRAILER =
  /^(?:[Ss]tack backtrace:|note: (?:run with|Some details)|Caused by:$|(?:Current t|T)hread 0x\w+ \(most recent|fatal runtime error: |Node\.js v\d|[}\])]+[,;]?$)/;
const POSTGRES_DETAIL = /\b(?:DETAIL|HINT|STATEMENT|CONTEXT|QUERY|LOCATION): {2}/;
/** RabbitMQ repeats a record's time, level and process on each of its lines. */
const ERLANG_HEADER = /^[\d-]{10} \S+ \[\w+\] <[\d.]+>/;
const CONTINUING = new RegExp(
  `^(?:${[EXCEPTION, CHAINED, GO_FRAME, TRAILER].map(({ source }) => source.slice(1)).join("|")})`,
);
/** The next line says what went wrong. */
function isAnnouncement(text: string): boolean {
  return text.endsWith(":")
    ? /panicked at \S+:$/.test(text)
    : /^(?:=\w+ REPORT====|terminate called after)/.test(text);
}

/** Another thread may get its own record in between. */
const OPENING = /^(?:Exception in thread |panic: |thread .* panicked at |\W?\d{4}[-/]\d\d[-/]\d\d)/;
/** Reports whose lines have no form in common: the first line of each, and its last. */
const BLOCKS: readonly (readonly [first: string, last: RegExp])[] = [
  ["Sanitizer", /ABORTING|^SUMMARY: (?:Thread|Undefined|AddressSanitizer: \d)/],
  ["WARNING: DATA RACE", /^={10}/],
  ["BUG REPORT START", /BUG REPORT END/],
];

/** Every line matches this that opens a block, an announcement or a record of PostgreSQL. */
const MAY_BE_SPECIAL = /Sanitizer|DATA RACE|BUG REPORT|:(?: {2}|$)|^(?:=|terminate)/;

function textOf(line: LogRecord | undefined): string {
  return line?.message.slice(0, READ_CHARS) ?? "";
}

function isIndented(text: string): boolean {
  return !(text.charCodeAt(0) > 32) || text.startsWith("#011");
}

function startsWithDigit({ bytes, from }: LogRecord): boolean {
  const byte = bytes[from] as number;
  return byte >= 0x30 && byte <= 0x39;
}

function isOtherReport(text: string): boolean {
  const isError =
    !text.includes("Sanitizer") && !isIndented(text) && (levelOf(text) ?? ERROR_LEVEL + 1) <= ERROR_LEVEL;
  return isError || OPENING.test(text) || /^(?:Traceback \(|WARNING: DATA RACE)/.test(text);
}

export function haveSameSource(a: LogRecord, b: LogRecord): boolean {
  return a.node === b.node && a.life === b.life && a.stream === b.stream && a.app === b.app;
}

/** Whether a line continues another, going by its own form alone. */
export function isContinuation(line: LogRecord, previous: LogRecord): boolean {
  const [text, gapMs] = [textOf(line), line.time - previous.time];
  if (gapMs > MOST_GAP_MS) return false;
  // Some formats pad their levels on the left.
  if (isIndented(text)) return levelOf(text) === undefined;
  if (text.startsWith("Traceback (")) return gapMs <= MOST_TRACEBACK_GAP_MS;
  return (
    (!startsWithDigit(line) && CONTINUING.test(text)) || (text.includes(":  ") && POSTGRES_DETAIL.test(text))
  );
}

/** The lines of one record so far. */
export class RecordLines {
  /** The line that says what went wrong, if that is not the first. */
  cause: LogRecord | undefined;
  last: LogRecord;
  private isInTraceback: boolean;
  /** Whether only a line with a form of its own can continue it. */
  private readonly isPlain: boolean;
  private hasTraceback: boolean;
  private blockEnd: RegExp | undefined;
  private readonly header: string | undefined;

  constructor(readonly first: LogRecord) {
    const text = textOf(first);
    this.last = first;
    this.isInTraceback = this.hasTraceback = text.endsWith("):") && TRACEBACK.test(text);
    this.isPlain = !MAY_BE_SPECIAL.test(text);
    this.header = text.includes("] <") ? ERLANG_HEADER.exec(text)?.[0] : undefined;
    this.blockEnd = this.isPlain ? undefined : BLOCKS.find(([start]) => text.includes(start))?.[1];
  }

  /** Takes the next line of the same source, if it belongs to the record. */
  take(line: LogRecord): boolean {
    if (this.header && textOf(line).startsWith(this.header)) {
      const hasWords = (one: LogRecord): boolean => /\w/.test(textOf(one).slice(this.header?.length));
      if (!hasWords(this.first) && hasWords(line)) this.cause ??= line;
      this.last = line;
      return true;
    }
    // Most lines begin with their time, and need not even be decoded.
    if (this.isPlain && startsWithDigit(line)) return false;
    const [text, previous] = [textOf(line), textOf(this.last)];
    if (line.time - this.last.time > MOST_GAP_MS) return false;
    const isAnnounced = this.last === this.first && isAnnouncement(previous) && !OPENING.test(text);
    const endsTraceback = this.isInTraceback && !isIndented(text);
    // A report that was cut off must not take in the next one.
    if (endsTraceback && (!PYTHON_EXCEPTION.test(text) || OPENING.test(text))) return false;
    if (this.blockEnd && isOtherReport(text)) return false;
    const beginsTraceback = text.startsWith("Traceback (");
    if (beginsTraceback && this.hasTraceback && !CHAINED.test(previous)) return false;
    if (!(this.blockEnd || this.isInTraceback || isAnnounced || isContinuation(line, this.last)))
      return false;
    if (isAnnounced || endsTraceback || (!this.blockEnd && EXCEPTION.test(text))) this.cause = line;
    // Races differ by the function that lost one.
    else if (this.blockEnd && text.startsWith("  ") && !text.includes("#")) this.cause ??= line;
    this.isInTraceback = beginsTraceback || (this.isInTraceback && !endsTraceback);
    this.hasTraceback ||= beginsTraceback;
    if (this.blockEnd?.test(text)) this.blockEnd = undefined;
    this.last = line;
    return true;
  }
}
