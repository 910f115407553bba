import type { Faults } from "../cluster/faults.js";
import { ruleOn } from "../log/oh-darn.js";
import { describePattern } from "../log/pattern.js";
import type { LogRecord } from "../log/record.js";
import type { LogStore } from "../log/store.js";
import { excerpt, quoteRecord, recordText } from "../log/text.js";
import type { Ignore, System, Test } from "../system/model.js";
import type { Finding } from "./events.js";

const NEIGHBOURS = 3;
const MOST_KEPT = 5;

interface Hit {
  readonly record: LogRecord;
  readonly before: readonly LogRecord[];
  readonly after: LogRecord[];
}

/** Rules on every line from boot to shutdown, and keeps what it finds until a verdict takes it. */
export class OhDarnLedger {
  /** The test that is running, within those that it is a step of. */
  tests: readonly Test[] = [];
  private hits: Hit[] = [];
  private unkept = 0;
  private excused = new Map<Ignore, number>();

  constructor(
    private readonly system: Pick<System, "ohDarn" | "ignore">,
    private readonly store: LogStore,
    private readonly faults: Pick<Faults, "involves">,
  ) {
    store.subscribe((record) => this.read(record));
  }

  get isClean(): boolean {
    return this.hits.length === 0;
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
    const ruling = ruleOn(record, this.system.ohDarn, () => this.ignoresInForce());
    if (ruling.kind === "excused") this.excused.set(ruling.by, (this.excused.get(ruling.by) ?? 0) + 1);
    if (ruling.kind !== "oh-darn") return;
    if (this.hits.length === MOST_KEPT) this.unkept++;
    else
      this.hits.push({ record, before: this.store.tail(record.node).slice(-1 - NEIGHBOURS, -1), after: [] });
  }

  private ignoresInForce(): Ignore[] {
    return [...this.system.ignore, ...this.tests.flatMap((test) => test.ignore)].filter(
      ({ during, test }) =>
        (!during || during.some((kind) => this.faults.involves(kind))) &&
        (!test || this.tests.some(({ name }) => test.includes(name))),
    );
  }
}
