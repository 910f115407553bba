import { formatDuration } from "./duration.js";
import { HarnessError } from "./errors.js";

export const TIMED_OUT = Symbol("timed out");

/** Waits for `work` for at most `timeoutMs`. Rejects with the signal's reason once it aborts. */
export function race<T>(
  work: Promise<T>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<T | typeof TIMED_OUT> {
  return new Promise((resolve, reject) => {
    const finish = (settle: () => void): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      settle();
    };
    const abort = (): void => finish(() => reject(signal?.reason));
    // Timers run before I/O, so after a stall an answer may be waiting unread: give it its turn.
    const timer = setTimeout(() => setImmediate(finish, () => resolve(TIMED_OUT)), Math.max(0, timeoutMs));
    work.then(
      (value) => finish(() => resolve(value)),
      (error: unknown) => finish(() => reject(error)),
    );
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}

/** Like `race`, for the harness's own work, where running out of time is the harness's trouble. */
export async function within<T>(
  work: Promise<T>,
  timeoutMs: number,
  what: string,
  signal?: AbortSignal,
): Promise<T> {
  const result = await race(work, timeoutMs, signal);
  if (result === TIMED_OUT) throw new HarnessError(`${what} took longer than ${formatDuration(timeoutMs)}`);
  return result;
}

/** For work that has no deadline of its own, or that keeps it itself. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}

export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await race(new Promise<never>(() => {}), ms, signal);
}

const FIRST_POLL_GAP_MS = 10;
const LAST_POLL_GAP_MS = 200;
const MAX_POLL_REST_MS = 1000;

/** Asks until the answer is yes, and once more at the deadline. Returns the last answer. */
export async function poll(
  ask: () => boolean | Promise<boolean>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (let gapMs = FIRST_POLL_GAP_MS; ; gapMs = Math.min(gapMs * 1.3, LAST_POLL_GAP_MS)) {
    signal?.throwIfAborted();
    const askedAt = performance.now();
    if (await ask()) return true;
    // A costly question must leave the machine time for what it waits for.
    const restMs = Math.max(gapMs, Math.min(performance.now() - askedAt, MAX_POLL_REST_MS));
    const leftMs = deadline - performance.now();
    if (leftMs <= 0) return false;
    await sleep(Math.min(restMs, leftMs), signal);
  }
}

export interface Deferred<T> {
  readonly promise: Promise<T>;
  readonly resolve: (value: T) => void;
  readonly reject: (error: unknown) => void;
}

/** A promise that is settled from outside. It may be rejected with nobody waiting. */
export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  let reject!: (error: unknown) => void;
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  promise.catch(() => {});
  return { promise, resolve, reject };
}

/** Like `Promise.all`, but nothing is still under way when it rejects, so clean-up misses nothing. */
export async function allFinished<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}
