import { levelOf, WARNING_LEVEL } from "../level.js";
import type { Pattern } from "../pattern.js";
import { INFO, type LogRecord } from "../record.js";
import { haveSameSource, isContinuation, MOST_GAP_MS, RecordLines } from "./continuation.js";

/** So many lines of a record are kept. The others are still tried against the ignore patterns. */
const MOST_LINES_KEPT = 300;
/** A report that has lost its last line must not take in the rest of the log. */
const MOST_LINES = 5000;

/** A record with an Oh Darn in one of its lines. */
export interface OhDarn<Excuse> {
  readonly lines: readonly [LogRecord, ...LogRecord[]];
  /** The line that says what went wrong, if that is not the first. */
  readonly cause: LogRecord | undefined;
  readonly excuse: Excuse | undefined;
}

export interface ReaderParts<Excuse> {
  /** Is asked about each line as it comes, until it gives something. */
  excuseFor(line: LogRecord): Excuse | undefined;
  /** The lines that came before this one, the latest first. */
  linesBefore(line: LogRecord): Iterable<LogRecord>;
  onRecord(ohDarn: OhDarn<Excuse>): void;
}

interface Open<Excuse> {
  readonly record: RecordLines;
  readonly match: LogRecord;
  readonly lines: [LogRecord, ...LogRecord[]];
  count: number;
  excuse: Excuse | undefined;
}

/** Gathers the whole record around each line that is an Oh Darn. Other lines are not put together, which keeps it quick. */
export class OhDarnReader<Excuse> {
  /** For each node, a record for each of its streams that may still get lines. */
  private readonly open = new Map<string | undefined, Open<Excuse>[]>();
  private openCount = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: ReaderParts<Excuse>) {}

  get isOpen(): boolean {
    return this.openCount > 0;
  }

  /** To be called for every line. Returns whether it went into a record that had begun. */
  extend(line: LogRecord): boolean {
    const ofNode = this.openCount > 0 ? this.open.get(line.node) : undefined;
    const open = ofNode?.length ? ofNode.find(({ match }) => haveSameSource(match, line)) : undefined;
    if (!open) return false;
    if (open.count < MOST_LINES && this.add(open, line)) return true;
    this.close(open);
    return false;
  }

  /** For a line that is an Oh Darn, and that `extend` did not take. */
  begin(match: LogRecord, { isHeadOnly }: Pattern): void {
    const lines = this.linesUpTo(match);
    if (isHeadOnly && lines.length > 1) return;
    let open = this.opened(lines[0] ?? match, match);
    for (const line of lines.slice(1)) if (!this.add(open, line)) open = this.opened(line, match);
    const ofNode = this.open.get(match.node);
    if (!ofNode?.push(open)) this.open.set(match.node, [open]);
    this.openCount++;
    this.timer ??= setTimeout(() => this.closeIdle(), MOST_GAP_MS).unref();
  }

  /** Ends all records, as a verdict is due. */
  flush(): void {
    for (const open of this.all) this.close(open);
    this.open.clear();
  }

  private get all(): Open<Excuse>[] {
    return [...this.open.values()].flat().sort((a, b) => a.match.seq - b.match.seq);
  }

  private linesUpTo(match: LogRecord): LogRecord[] {
    const lines = [match];
    // Most lines begin a record, whatever came before them.
    if (!isContinuation(match, match)) return lines;
    let first = match;
    for (const earlier of this.parts.linesBefore(match)) {
      if (!haveSameSource(earlier, match)) continue;
      if (lines.length === MOST_LINES_KEPT || !isContinuation(first, earlier)) break;
      // A traceback after a line of routine is an uncaught exception, which no ignore pattern for that line may excuse.
      if (first.message.startsWith("Traceback (") && (levelOf(earlier.message) ?? INFO) > WARNING_LEVEL)
        break;
      lines.push(earlier);
      first = earlier;
    }
    return lines.reverse();
  }

  private opened(first: LogRecord, match: LogRecord): Open<Excuse> {
    return {
      record: new RecordLines(first),
      match,
      lines: [first],
      count: 1,
      excuse: this.parts.excuseFor(first),
    };
  }

  private add(open: Open<Excuse>, line: LogRecord): boolean {
    if (!open.record.take(line)) return false;
    if (++open.count <= MOST_LINES_KEPT) open.lines.push(line);
    // What ends a program is the last exception of a chain, whatever it was handling.
    if (line.message.startsWith("During handling of") && open.record.first.message.startsWith("Traceback ("))
      open.excuse = undefined;
    open.excuse ??= this.parts.excuseFor(line);
    return true;
  }

  private close(open: Open<Excuse>): void {
    const { record, match, lines, excuse } = open;
    const ofNode = this.open.get(match.node) ?? [];
    ofNode.splice(ofNode.indexOf(open), 1);
    this.openCount--;
    this.parts.onRecord({
      lines,
      excuse,
      cause: record.cause ?? (match === record.first ? undefined : match),
    });
  }

  private closeIdle(): void {
    // A line of a file has no time, and its record ends with the file at the latest.
    const isIdle = ({ record: { last } }: Open<Excuse>): boolean =>
      last.time > 0 && Date.now() - last.time >= MOST_GAP_MS;
    for (const open of this.all.filter(isIdle)) this.close(open);
    for (const [node, ofNode] of this.open) if (ofNode.length === 0) this.open.delete(node);
    this.timer = this.isOpen ? setTimeout(() => this.closeIdle(), MOST_GAP_MS / 5).unref() : undefined;
  }
}
