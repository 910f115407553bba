import { formatSize } from "../base/size.js";
import { LineWriter } from "../log/line-writer.js";
import type { LogRecord } from "../log/record.js";
import { headingLine } from "../log/text.js";
import type { RollingFile, Span } from "./rolling-file.js";
import { NO_SECRETS } from "./secrets.js";

const LF = 0x0a;
const MOST_PINS = 8;

/** The lines of one test or phase. `leadIn` is where the one before it began, and `pins` where Oh Darns came. */
interface Stretch extends Span {
  readonly leadIn: number;
  readonly pins: number[];
}

/** What matters of a stretch: so much around its start, its Oh Darns and its end. Of most, that is all of it. */
function spansOf({ leadIn, from, to, pins }: Stretch, reachBytes: number): Span[] {
  const spans: Span[] = [];
  for (const place of [from, ...pins, to]) {
    const span = { from: Math.max(leadIn, place - reachBytes), to: Math.min(to, place + reachBytes) };
    const joins = span.from <= (spans.at(-1)?.to ?? -1);
    spans.push(joins ? { from: spans.pop()?.from ?? 0, to: span.to } : span);
  }
  return spans;
}

/** Writes `cluster.log`, and knows which parts of it a failure's evidence would need. */
export class ClusterLog {
  private readonly writer: LineWriter;
  private present: Omit<Stretch, "to">;
  private last: Stretch | undefined;

  constructor(
    private readonly file: RollingFile,
    secrets = NO_SECRETS,
  ) {
    this.writer = new LineWriter((bytes) => file.write(secrets.inBytes(bytes)));
    this.present = { leadIn: file.position, from: file.position, pins: [] };
  }

  record(record: LogRecord): void {
    this.writer.record(record);
  }

  heading(text: string): void {
    this.writer.line(headingLine(text));
    this.writer.flush();
  }

  /** Whole lines, as another run's log has them. */
  copy(lines: Buffer): void {
    this.file.write(lines);
  }

  /** An Oh Darn has just come. */
  pin(): void {
    this.writer.flush();
    if (this.present.pins.length < MOST_PINS) this.present.pins.push(this.file.position);
  }

  /** A test or phase has been judged. */
  endStretch(): void {
    this.last = { ...this.present, to: this.file.position };
    this.present = { leadIn: this.last.from, from: this.last.to, pins: [] };
  }

  /** What must not be dropped, in case the present test fails. */
  needed(reachBytes: number): Span[] {
    return spansOf({ ...this.present, to: this.file.position }, reachBytes);
  }

  /** The whole lines of the stretch that was judged last, with a word for each gap. */
  async excerpt(reachBytes: number): Promise<Buffer> {
    const { last } = this;
    if (!last) return Buffer.alloc(0);
    const spans = spansOf(last, reachBytes);
    const texts = await Promise.all(spans.map((span) => this.file.read(span)));
    return Buffer.concat(
      spans.flatMap(({ from }, at) => {
        const text = texts[at] ?? Buffer.alloc(0);
        const lines = text.subarray(
          from === last.leadIn ? 0 : text.indexOf(LF) + 1,
          text.lastIndexOf(LF) + 1,
        );
        const gapBytes = from - (spans[at - 1]?.to ?? from);
        const gap =
          gapBytes > 0 ? `${headingLine(`${formatSize(gapBytes)} of lines are left out here`)}\n` : "";
        return [Buffer.from(gap), lines];
      }),
    );
  }

  flush(): void {
    this.writer.flush();
  }
}
