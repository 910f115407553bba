import type { Faults } from "../cluster/faults.js";
import { WaryPatterns } from "../log/oh-darn.js";
import type { Pattern } from "../log/pattern.js";
import { ANYTHING, describePattern } from "../log/pattern.js";
import type { LogRecord } from "../log/record.js";
import type { LogStore } from "../log/store.js";
import { excerpt, quoteRecord, recordText } from "../log/text.js";
import type { Ignore, System, Test } from "../system/model.js";
import type { Finding } from "./events.js";
import { describes, signatureOf } from "./signature.js";

const NEIGHBOURS = 3;
/** So many are kept whatever they say. Beyond that, only those of another sort are, up to the second figure. */
const [ALWAYS_KEPT, MOST_KEPT] = [5, 50];
const HARMED: Ignore = { regex: ANYTHING, reason: "from a node that its test had harmed" };

interface Hit {
  readonly record: LogRecord;
  readonly before: readonly LogRecord[];
  readonly after: LogRecord[];
}

function findingOf(record: LogRecord): Finding {
  return { kind: "oh-darn", message: excerpt(recordText(record)), details: [] };
}

/** Rules on every line from boot to shutdown, and keeps what it finds until a verdict takes it. */
export class OhDarnLedger {
  /** The test that is running, within those that it is a step of. */
  tests: readonly Test[] = [];
  /** Hears of each line that is kept for a verdict, as soon as it has come. */
  onHit: () => void = () => {};
  private readonly known: System["known"];
  private readonly sorts = new Set<string>();
  private isOverrun = false;
  private readonly ohDarns: WaryPatterns<Pattern>;
  private readonly ignores: WaryPatterns<Ignore>;
  private hits: Hit[] = [];
  private unkept = 0;
  private excused = new Map<Ignore, number>();

  constructor(
    system: Pick<System, "ohDarn" | "ignore" | "tests" | "known">,
    private readonly store: LogStore,
    private readonly faults: Pick<Faults, "involves">,
    private readonly mayFail: (node: string | undefined) => boolean,
  ) {
    this.known = system.known;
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
        ...findingOf(record),
        details: [
          ...[...before, record, ...after].map(
            (line) => `${line === record ? ">" : " "} ${quoteRecord(line)}`,
          ),
          ...(this.unkept > 0 && at === 0
            ? [`${this.hits.length + this.unkept} Oh Darn lines came; ${this.hits.length} are listed`]
            : []),
        ],
      }),
    );
    if (this.isOverrun)
      findings.push({
        kind: "oh-darn",
        message: `? more than ${MOST_KEPT} sorts of Oh Darn lines came`,
        details: [],
      });
    const excused: Record<string, number> = {};
    for (const [ignore, count] of this.excused) {
      const label = describePattern(ignore) + (ignore.reason ? ` (${ignore.reason})` : "");
      excused[label] = (excused[label] ?? 0) + count;
    }
    this.hits = [];
    this.unkept = 0;
    this.sorts.clear();
    this.isOverrun = false;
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
    else if (!this.isWorthKeeping(record)) this.unkept++;
    else {
      this.hits.push({ record, before: this.store.tail(record.node).slice(-1 - NEIGHBOURS, -1), after: [] });
      this.onHit();
    }
  }

  /** A flood of one known line must not hide another that is not known. */
  private isWorthKeeping(record: LogRecord): boolean {
    if (this.isOverrun) return false;
    const finding = findingOf(record);
    const sort = [signatureOf(finding), ...this.known.map((entry) => describes(entry, finding))].join();
    if (this.sorts.has(sort) && this.hits.length >= ALWAYS_KEPT) return false;
    this.sorts.add(sort);
    this.isOverrun = this.hits.length === MOST_KEPT;
    return !this.isOverrun;
  }

  private isInForce({ during, test }: Ignore): boolean {
    return (
      (!during || during.some((kind) => this.faults.involves(kind))) &&
      (!test || this.tests.some(({ name }) => test.includes(name)))
    );
  }
}
