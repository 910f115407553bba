import { WaryPatterns } from "./oh-darn.js";
import type { Pattern } from "./pattern.js";
import type { LogRecord } from "./record.js";

const MOST_KEPT = 20;

/** Counts Oh Darn lines outside a run, where an ignore pattern is always in force. */
export class OhDarnTally {
  /** The first few. */
  readonly lines: LogRecord[] = [];
  count = 0;
  excused = 0;
  private readonly ohDarns: WaryPatterns<Pattern>;
  private readonly ignores: WaryPatterns<Pattern>;

  constructor(ohDarn: readonly Pattern[], ignore: readonly Pattern[]) {
    this.ohDarns = new WaryPatterns(ohDarn);
    this.ignores = new WaryPatterns(ignore);
  }

  read(record: LogRecord): void {
    if (this.ohDarns.find(record)) this.add(record);
  }

  /** For a line that is known to match an Oh Darn pattern. */
  add(record: LogRecord): void {
    if (this.ignores.find(record)) this.excused++;
    else if (++this.count <= MOST_KEPT) this.lines.push(record);
  }

  describe(quote: (record: LogRecord) => string): string[] {
    const more = this.count - this.lines.length;
    return [
      ...this.lines.map((line) => `oh-darn: ${quote(line)}`),
      ...(more > 0 ? [`and ${more} more Oh Darn lines`] : []),
    ];
  }
}
