import { deferred, race, TIMED_OUT } from "../deadline.js";
import type { Expectation } from "./matching.js";
import { AnyOrder, StrictOrder } from "./matching.js";
import { nearestMisses } from "./near-miss.js";
import type { LogRecord } from "./record.js";
import type { LogStore } from "./store.js";

export interface Missing {
  readonly expectation: Expectation;
  readonly nearest: readonly LogRecord[];
}

export type WatchOutcome =
  | { readonly kind: "met"; readonly lines: readonly LogRecord[] }
  | { readonly kind: "missing"; readonly missing: readonly Missing[] }
  /** Every line came, but not in the order asked for. `lines` is in the order asked for. */
  | { readonly kind: "order"; readonly lines: readonly LogRecord[] };

export interface WatchOptions {
  readonly timeoutMs: number;
  readonly strict?: boolean;
  readonly signal?: AbortSignal;
}

/** Beyond so many missing lines, the rest are listed without their nearest misses. */
const MOST_EXPLAINED = 5;

/** Waits for expected lines in a log. */
export class LogWatcher {
  /** `catchUp` reads what is still on its way. It is called before any watch is declared timed out. */
  constructor(
    private readonly store: LogStore,
    private readonly catchUp: () => Promise<void> = async () => {},
  ) {}

  /** Arms the watch before it returns. Only lines from then on count, and the time limit runs from then. */
  async watch(expectations: readonly Expectation[], options: WatchOptions): Promise<WatchOutcome> {
    const armedAt = this.store.position;
    const anyOrder = new AnyOrder(expectations);
    const strict = options.strict ? new StrictOrder(expectations) : undefined;
    const deciding = strict ?? anyOrder;
    const met = deferred();
    const disarm = this.store.subscribe((record) => {
      if (!anyOrder.isMet) anyOrder.offer(record);
      strict?.offer(record);
      if (deciding.isMet) met.resolve();
    });
    if (deciding.isMet) met.resolve();
    try {
      if ((await race(met.promise, options.timeoutMs, options.signal)) === TIMED_OUT) await this.catchUp();
    } finally {
      disarm();
    }
    if (deciding.isMet) return { kind: "met", lines: deciding.lines.filter((line) => line !== undefined) };
    const given = anyOrder.lines;
    if (anyOrder.isMet) return { kind: "order", lines: given.filter((line) => line !== undefined) };
    const seen = this.store.since(armedAt);
    const missing = expectations
      .filter((_, at) => !given[at])
      .map((expectation, at) => ({
        expectation,
        nearest: at < MOST_EXPLAINED ? nearestMisses(expectation, seen) : [],
      }));
    return { kind: "missing", missing };
  }
}
