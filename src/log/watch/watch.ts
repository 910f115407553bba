import type { Pattern } from "../pattern.js";
import type { PatternSet } from "../pattern-set.js";
import type { LogRecord } from "../record.js";
import { AnyOrder, type Expectation, StrictOrder } from "./matching.js";
import { nearestMisses } from "./near-miss.js";

export interface Missing {
  readonly expectation: Expectation;
  readonly nearest: readonly LogRecord[];
}

export type WatchOutcome =
  | { readonly kind: "met"; readonly lines: readonly LogRecord[] }
  /** `lines` has a place for each expectation, with the line that it got. */
  | {
      readonly kind: "missing";
      readonly missing: readonly Missing[];
      readonly lines: readonly (LogRecord | undefined)[];
    }
  /** Every line came, but not in the order asked for. `lines` is in the order asked for. */
  | { readonly kind: "order"; readonly lines: readonly LogRecord[] };

/** Beyond so many missing lines, the rest are listed without their nearest misses. */
const MOST_EXPLAINED = 5;

/** The state of one watch. It knows nothing of time, or of where its lines come from. */
export class Watch {
  /** What to look for. `offer` takes the numbers of those that match. */
  readonly patterns: readonly Pattern[];
  private readonly owners: readonly number[];
  private readonly hits: number[];
  private readonly anyOrder: AnyOrder;
  private readonly waived = new Set<Expectation>();
  private readonly strict: StrictOrder | undefined;

  constructor(
    private readonly expectations: readonly Expectation[],
    strict: boolean,
  ) {
    this.patterns = expectations.flatMap(({ patterns }) => patterns);
    this.owners = expectations.flatMap(({ patterns }, at) => patterns.map(() => at));
    this.hits = this.patterns.map(() => 0);
    const names = expectations.map(({ name }) => name);
    this.anyOrder = new AnyOrder(names);
    this.strict = strict ? new StrictOrder(names) : undefined;
  }

  get isMet(): boolean {
    return this.waived.size > 0 ? this.unmet.length === 0 : (this.strict ?? this.anyOrder).isMet;
  }

  private get unmet(): Expectation[] {
    const { lines } = this.anyOrder;
    return this.expectations.filter((expectation, at) => !lines[at] && !this.waived.has(expectation));
  }

  /** These lines are no longer owed. The others still are, but in no order. */
  waive(which: (expectation: Expectation) => boolean): void {
    for (const expectation of this.unmet.filter(which)) this.waived.add(expectation);
  }

  /** `set` is where the numbers came from. It is told of each pattern that no more lines are needed for. */
  offer(record: LogRecord, numbers: readonly number[], set: PatternSet): void {
    if (numbers.length === 0) return;
    const fits = numbers.map((number) => this.owners[number] ?? 0);
    this.anyOrder.offer(record, fits);
    this.strict?.offer(record, fits);
    for (const number of numbers) {
      const hits = (this.hits[number] ?? 0) + 1;
      this.hits[number] = hits;
      // With a line for every expectation there is, one is left for this pattern whatever the others take.
      if (this.isMet || (!this.strict && hits >= this.expectations.length)) set.retire(number);
    }
  }

  /** `seen` gives the lines among which to look for near misses. */
  outcome(seen: () => readonly LogRecord[]): WatchOutcome {
    const { lines } = this.isMet && this.strict ? this.strict : this.anyOrder;
    const { unmet } = this;
    if (unmet.length === 0)
      return { kind: this.isMet ? "met" : "order", lines: lines.filter((line) => line !== undefined) };
    const candidates = seen();
    const missing = unmet.map((expectation, at) => ({
      expectation,
      nearest: at < MOST_EXPLAINED ? nearestMisses(expectation, candidates) : [],
    }));
    return { kind: "missing", missing, lines };
  }
}
