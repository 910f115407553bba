import type { Pattern } from "../pattern.js";
import type { LogRecord } from "../record.js";
import { OhDarnReader, type ReaderParts } from "./reader.js";
import { WaryPatterns } from "./rules.js";

const MOST_KEPT = 20;

/** Counts Oh Darn records outside a run, where an ignore pattern is always in force. */
export class OhDarnTally {
  readonly reader: OhDarnReader<Pattern>;
  /** How many lines were longer than the limit, so that their ends were not read. */
  cutLines = 0;
  /** The lines of the first few. */
  private readonly records: (readonly LogRecord[])[] = [];
  private readonly counts = { found: 0, excused: 0 };
  private readonly ohDarns: WaryPatterns<Pattern>;
  private readonly ignores: WaryPatterns<Pattern>;

  constructor(
    ohDarn: readonly Pattern[],
    ignore: readonly Pattern[],
    linesBefore: ReaderParts<Pattern>["linesBefore"],
  ) {
    this.ohDarns = new WaryPatterns(ohDarn);
    this.ignores = new WaryPatterns(ignore);
    this.reader = new OhDarnReader({
      linesBefore,
      excuseFor: (line) => (ignore.length > 0 ? this.ignores.find(line) : undefined),
      onRecord: ({ lines, excuse }) => {
        if (excuse) this.counts.excused++;
        else if (++this.counts.found <= MOST_KEPT) this.records.push(lines);
      },
    });
  }

  get count(): number {
    this.reader.flush();
    return this.counts.found;
  }

  get excused(): number {
    this.reader.flush();
    return this.counts.excused;
  }

  /** `found` is given where the line has been tried against the Oh Darn patterns already: the first that matched. */
  read(line: LogRecord, found?: Pattern): void {
    if (line.cut && !this.ignores.find(line)) this.cutLines++;
    const pattern = this.reader.extend(line) ? undefined : (found ?? this.ohDarns.find(line));
    if (pattern) this.reader.begin(line, pattern);
  }

  describe(quote: (record: LogRecord) => string): string[] {
    const more = this.count - this.records.length;
    return [
      ...this.records.flatMap((lines) =>
        lines.map((line, at) => `${at > 0 ? "        " : "oh-darn:"} ${quote(line)}`),
      ),
      ...(more > 0 ? [`and ${more} more Oh Darn lines`] : []),
    ];
  }
}
