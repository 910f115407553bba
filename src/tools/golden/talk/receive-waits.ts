import { deferred, race, sleep, TIMED_OUT, unlessAborted } from "../../../base/deadline.js";
import { formatDuration } from "../../../base/duration.js";
import { formatSize } from "../../../base/size.js";
import type { Timing } from "../model.js";
import { Misbehaviour, type Peer } from "./peer.js";

/** The waits of one conversation, and its limits on time and size. */
export class ReceiveWaits {
  readonly signal: AbortSignal;
  private readonly cutOff = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private readonly passOn = (): void => this.cutOff.abort(this.outer?.reason);
  private news = deferred();
  private heardBytes = 0;
  private lastHeardAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly peer: Peer,
    private readonly timing: Timing,
    private readonly outer: AbortSignal | undefined,
  ) {
    const { timeoutMs, idleMs } = timing;
    this.signal = this.cutOff.signal;
    if (outer?.aborted) this.passOn();
    outer?.addEventListener("abort", this.passOn);
    this.timer = setTimeout(() => {
      const state =
        performance.now() - this.lastHeardAt < Math.min(idleMs, timeoutMs / 2)
          ? "was still talking"
          : "had not finished";
      this.cutOff.abort(
        new Misbehaviour(`${state} when the session's timeout of ${formatDuration(timeoutMs)} ran out`),
      );
    }, timeoutMs);
  }

  /** How much has come so far, on all connections. */
  get heard(): number {
    return this.heardBytes;
  }

  hear(size: number): void {
    this.heardBytes += size;
    if (size > 0) this.lastHeardAt = performance.now();
    const { maxBytes } = this.timing;
    if (this.heardBytes > maxBytes && !this.signal.aborted)
      this.cutOff.abort(
        new Misbehaviour(`was still talking at the session's limit of ${formatSize(maxBytes)}`),
      );
    this.news.resolve();
    this.news = deferred();
  }

  /** Waits until `isDone`, or until `progress` has stood still for `idleMs`. Says whether it is done. */
  async until(isDone: () => boolean, progress: () => number, idleMs: number): Promise<boolean> {
    let [last, lastAt] = [progress(), performance.now()];
    for (;;) {
      this.signal.throwIfAborted();
      if (isDone()) return true;
      const leftMs = lastAt + idleMs - performance.now();
      const isOver = (await race(this.news.promise, leftMs, this.signal)) === TIMED_OUT || leftMs <= 0;
      if (progress() !== last) [last, lastAt] = [progress(), performance.now()];
      else if (isOver) return isDone();
    }
  }

  /** Waits until `isDone`, or until `progress` has stood still for `quietMs`, and not just because the server had no processor. */
  async quiet(isDone: () => boolean, progress: () => number, quietMs: number): Promise<void> {
    while (!(await this.until(isDone, progress, quietMs))) {
      const before = progress();
      await this.rest();
      if (progress() === before) return;
    }
  }

  /** Where that can be seen, waits for the server to rest, and reads what it has sent by then. */
  async rest(): Promise<void> {
    if (!this.peer.rest) return;
    await unlessAborted(this.peer.rest(), this.signal);
    await sleep(0, this.signal);
  }

  close(): void {
    clearTimeout(this.timer);
    this.outer?.removeEventListener("abort", this.passOn);
  }
}
