import type { Faults } from "../cluster/faults.js";
import { WaryPatterns } from "../log/oh-darn.js";
import type { Pattern } from "../log/pattern.js";
import { ANYTHING, describePattern } from "../log/pattern.js";
import type { LogRecord } from "../log/record.js";
import type { LogStore } from "../log/store.js";
import { excerpt, quoteRecord, recordText } from "../log/text.js";
import type { Ignore, System, Test } from "../system/model.js";
import type { Finding } from "./events.js";

const NEIGHBOURS = 3;
const MOST_KEPT = 5;
const HARMED: Ignore = { regex: ANYTHING, reason: "from a node that its test had harmed" };

interface Hit {
  readonly record: LogRecord;
  readonly before: readonly LogRecord[];
  readonly after: LogRecord[];
}

/** Rules on every line from boot to shutdown, and keeps what it finds until a verdict takes it. */
export class OhDarnLedger {
  /** The test that is running, within those that it is a step of. */
  tests: readonly Test[] = [];
  private readonly ohDarns: WaryPatterns<Pattern>;
  private readonly ignores: WaryPatterns<Ignore>;
  private hits: Hit[] = [];
  private unkept = 0;
  private excused = new Map<Ignore, number>();

  constructor(
    system: Pick<System, "ohDarn" | "ignore" | "tests">,
    private readonly store: LogStore,
    private readonly faults: Pick<Faults, "involves">,
    private readonly mayFail: (node: string | undefined) => boolean,
  ) {
    this.ohDarns = new WaryPatterns(system.ohDarn);
    const ofTests = system.tests.flatMap(({ name, ignore }) =>
      ignore.map((one) => ({ ...one, test: [name] })),
    );
    this.ignores = new WaryPatterns([...system.ignore, ...ofTests]);
    store.subscribe((record) => this.read(record));
  }

  /** What has been found and excused since the last call. */
  take(): { findings: Finding[]; excused: Record<string, number> } {
    const findings = this.hits.map(
      ({ record, before, after }, at): Finding => ({
        kind: "oh-darn",
        message: excerpt(recordText(record)),
        details: [
          ...[...before, record, ...after].map(
            (line) => `${line === record ? ">" : " "} ${quoteRecord(line)}`,
          ),
          ...(this.unkept > 0 && at === 0
            ? [`${MOST_KEPT + this.unkept} Oh Darn lines came; the first ${MOST_KEPT} are listed`]
            : []),
        ],
      }),
    );
    const excused: Record<string, number> = {};
    for (const [ignore, count] of this.excused) {
      const label = describePattern(ignore) + (ignore.reason ? ` (${ignore.reason})` : "");
      excused[label] = (excused[label] ?? 0) + count;
    }
    this.hits = [];
    this.unkept = 0;
    this.excused = new Map();
    return { findings, excused };
  }

  private read(record: LogRecord): void {
    for (const { after, record: hit } of this.hits) {
      if (hit.node === record.node && after.length < NEIGHBOURS) after.push(record);
    }
    if (!this.ohDarns.find(record)) return;
    const excuse =
      this.ignores.find(record, (ignore) => this.isInForce(ignore)) ??
      (this.mayFail(record.node) ? HARMED : undefined);
    if (excuse) this.excused.set(excuse, (this.excused.get(excuse) ?? 0) + 1);
    else if (this.hits.length === MOST_KEPT) this.unkept++;
    else
      this.hits.push({ record, before: this.store.tail(record.node).slice(-1 - NEIGHBOURS, -1), after: [] });
  }

  private isInForce({ during, test }: Ignore): boolean {
    return (
      (!during || during.some((kind) => this.faults.involves(kind))) &&
      (!test || this.tests.some(({ name }) => test.includes(name)))
    );
  }
}
