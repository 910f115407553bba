import { setMaxListeners } from "node:events";
import { sleep } from "../base/deadline.js";
import { HarnessError, messageOf } from "../base/errors.js";

const PULSE_GAP_MS = 500;

/** Whether the harness's side of a cluster still works. Once it has broken down, the cluster is of no more use. */
export class Health {
  private readonly breaking = new AbortController();
  private cause: Error | undefined;
  private askedAt: number | undefined;
  private longestMs = 0;

  constructor(private readonly onBreakdown: (error: Error) => void) {
    setMaxListeners(0, this.breaking.signal);
  }

  get broken(): AbortSignal {
    return this.breaking.signal;
  }

  get breakdown(): Error | undefined {
    return this.cause ?? (this.broken.reason as Error | undefined);
  }

  /** Names what is about to be reported, and sets nothing off. */
  foresee(cause: Error): void {
    this.cause ??= cause;
  }

  /** An examination has found this, so it stands before whatever was reported first. */
  traceTo(cause: Error): void {
    this.cause = cause;
    this.report(cause);
  }

  /** Only the first report counts, as the others follow from it. */
  report(error: unknown): void {
    if (this.broken.aborted) return;
    const breakdown = error instanceof Error ? error : new HarnessError(messageOf(error));
    this.breaking.abort(breakdown);
    this.onBreakdown(breakdown);
  }

  /** The longest that the backend has left a question unanswered since the last call. */
  takeSilenceMs(): number {
    const now = performance.now();
    const longestMs = Math.max(this.longestMs, now - (this.askedAt ?? now));
    this.longestMs = 0;
    return longestMs;
  }

  async keepPinging(ping: () => Promise<void>, until: AbortSignal): Promise<void> {
    try {
      while (!this.broken.aborted) {
        await sleep(PULSE_GAP_MS, until);
        this.askedAt = performance.now();
        await ping();
        this.longestMs = this.takeSilenceMs();
        this.askedAt = undefined;
      }
    } catch (error) {
      if (!until.aborted) this.report(error);
    }
  }
}
