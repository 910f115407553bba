import type { Faults } from "../cluster/faults.js";
import { WaryPatterns } from "../log/oh-darn.js";
import type { Pattern } from "../log/pattern.js";
import { ANYTHING, describePattern } from "../log/pattern.js";
import type { LogRecord } from "../log/record.js";
import type { LogStore } from "../log/store.js";
import { excerpt, printable, quoteRecord, recordText } from "../log/text.js";
import type { Ignore, System, Test } from "../system/model.js";
import type { Finding } from "./events.js";
import { describes, signatureOf } from "./signature.js";

const NEIGHBOURS = 3;
/** So many are kept whatever they say. Beyond that, only those of another sort are, up to the second figure. */
const [ALWAYS_KEPT, MOST_KEPT] = [5, 50];
const HARMED: Ignore = { regex: ANYTHING, reason: "from a node that its test had harmed" };

/** So much of a line goes into its signature. */
const SIGNED_CHARS = 4000;
/** All of Python's tracebacks open alike. What went wrong is in the first line after it that is not indented. */
const TRACEBACK = /Traceback \(most recent call last\):$/;

interface Hit {
  readonly record: LogRecord;
  readonly before: readonly LogRecord[];
  readonly after: LogRecord[];
  cause?: LogRecord;
}

function findingOf({ record, before, after, cause }: Hit): Finding {
  const text = `${recordText(record)}${cause ? ` ${printable(cause.message)}` : ""}`.slice(0, SIGNED_CHARS);
  return {
    kind: "oh-darn",
    message: excerpt(text),
    details: [...before, record, ...after].map(
      (line) => `${line === record ? ">" : " "} ${quoteRecord(line)}`,
    ),
    signature: signatureOf({ kind: "oh-darn", message: text, details: [] }),
  };
}

/** Rules on every line from boot to shutdown, and keeps what it finds until a verdict takes it. */
export class OhDarnLedger {
  /** The test that is running, within those that it is a step of. */
  tests: readonly Test[] = [];
  /** Hears of the first line of each sort, as soon as it has come. */
  onHit: (finding: Finding) => void = () => {};
  /** For each node, the traceback that it is in the middle of. */
  private readonly tracebacks = new Map<string | undefined, Hit>();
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
    for (const hit of this.tracebacks.values()) this.consider(hit);
    this.tracebacks.clear();
    const count = `${this.hits.length + this.unkept} Oh Darn lines came; ${this.hits.length} are listed`;
    const findings = this.hits
      .map(findingOf)
      .map((finding, at) =>
        this.unkept > 0 && at === 0 ? { ...finding, details: [...finding.details, count] } : finding,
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
    if (this.tracebacks.size > 0) this.followTraceback(record);
    if (!this.ohDarns.find(record)) return;
    const excuse =
      this.ignores.find(record, (ignore) => this.isInForce(ignore)) ??
      (this.mayFail(record.node) ? HARMED : undefined);
    if (excuse) {
      this.excused.set(excuse, (this.excused.get(excuse) ?? 0) + 1);
      return;
    }
    const hit = { record, before: this.store.tail(record.node).slice(-1 - NEIGHBOURS, -1), after: [] };
    if (TRACEBACK.test(record.message) && !this.tracebacks.has(record.node))
      this.tracebacks.set(record.node, hit);
    else this.consider(hit);
  }

  private followTraceback(record: LogRecord): void {
    const hit = this.tracebacks.get(record.node);
    if (hit?.record.stream !== record.stream) return;
    if (hit.after.length < NEIGHBOURS) hit.after.push(record);
    if (/^\s/.test(record.message)) return;
    this.tracebacks.delete(record.node);
    this.consider({ ...hit, cause: record });
  }

  /** A flood of one known line must not hide another that is not known. */
  private consider(hit: Hit): void {
    this.unkept++;
    if (this.isOverrun) return;
    const finding = findingOf(hit);
    const sort = [finding.signature, ...this.known.map((entry) => describes(entry, finding))].join();
    const isNew = !this.sorts.has(sort);
    this.isOverrun = isNew && this.hits.length === MOST_KEPT;
    if (this.isOverrun || (!isNew && this.hits.length >= ALWAYS_KEPT)) return;
    this.unkept--;
    this.hits.push(hit);
    this.sorts.add(sort);
    if (isNew) this.onHit(finding);
  }

  private isInForce({ during, test }: Ignore): boolean {
    return (
      (!during || during.some((kind) => this.faults.involves(kind))) &&
      (!test || this.tests.some(({ name }) => test.includes(name)))
    );
  }
}
