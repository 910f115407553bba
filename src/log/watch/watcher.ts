import { deferred, race, TIMED_OUT, unlessAborted } from "../../base/deadline.js";
import { PatternSet } from "../pattern-set.js";
import type { LogStore } from "../store.js";
import type { Expectation } from "./matching.js";
import { Watch, type WatchOutcome } from "./watch.js";

export interface WatchOptions {
  readonly timeoutMs: number;
  readonly strict?: boolean;
  readonly signal?: AbortSignal;
  /** Asked once, when time is up, how much of it is not to have counted. */
  overtimeMs?(): Promise<number>;
  /** Is handed the means to say, at any time, which lines are no longer owed. */
  waivers?(waive: (which: (expectation: Expectation) => boolean) => void): () => void;
}

/** Waits for expected lines in a live log. */
export class Watcher {
  /** `catchUp` reads what is still on its way. It is called before any watch is declared timed out. */
  constructor(
    private readonly store: LogStore,
    private readonly catchUp: () => Promise<void> = () => store.catchUp(),
  ) {}

  /** Arms a watch, then acts, and waits for both. It fails as soon as the action or `judge` does. */
  during<T, R>(
    expectations: readonly Expectation[],
    action: () => T | Promise<T>,
    options: WatchOptions,
    judge: (outcome: WatchOutcome) => R,
  ): Promise<[R, T]> {
    const actionFailed = new AbortController();
    const signal = AbortSignal.any([actionFailed.signal, ...(options.signal ? [options.signal] : [])]);
    const watching = this.watch(expectations, { ...options, signal }).then(judge);
    const acting = (async () => action())();
    acting.catch((error: unknown) => actionFailed.abort(error));
    return Promise.all([watching, unlessAborted(acting, options.signal)]);
  }

  /** Arms the watch before it returns. Only lines from then on count, and the time limit runs from then. */
  async watch(expectations: readonly Expectation[], options: WatchOptions): Promise<WatchOutcome> {
    const armedAt = this.store.position;
    const watch = new Watch(expectations, options.strict ?? false);
    const set = new PatternSet(watch.patterns);
    const met = deferred();
    const disarm = this.store.subscribe((record) => {
      watch.offer(record, set.matching(record), set);
      if (watch.isMet) met.resolve();
    });
    const stopWaiving = options.waivers?.((which) => {
      watch.waive(which);
      if (watch.isMet) met.resolve();
    });
    if (watch.isMet) met.resolve();
    try {
      const timesOut = async (ms: number): Promise<boolean> =>
        (await race(met.promise, ms, options.signal)) === TIMED_OUT;
      if (await timesOut(options.timeoutMs)) {
        const overtimeMs = await unlessAborted(options.overtimeMs?.() ?? Promise.resolve(0), options.signal);
        if (overtimeMs <= 0 || (await timesOut(overtimeMs))) await this.catchUp();
      }
    } finally {
      disarm();
      stopWaiving?.();
    }
    return watch.outcome(() => this.store.since(armedAt));
  }
}
