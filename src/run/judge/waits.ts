import type { Outcome, Wait } from "../../journal/events.js";

/** A test that waits for more things than this names each one anew. */
const MAX_WAITS = 50;

/** Measures how long an episode waits for the system, and how near each wait comes to its limit. */
export class Waits {
  /** When the last graceful stop ended, on the monotonic clock. */
  lastStopAt = 0;
  private readonly closest = new Map<string, Wait>();
  private totalMs = 0;
  private underWay = 0;
  private since = 0;

  get measured(): Pick<Outcome, "waits" | "recoveryMs"> {
    return { waits: [...this.closest.values()], recoveryMs: Math.max(0, Math.round(this.totalMs)) };
  }

  /** Starts the clock, and returns the means to stop it. Waits that overlap count once. */
  begin(): () => void {
    if (this.underWay++ === 0) this.since = performance.now();
    let isOver = false;
    return () => {
      if (!isOver && --this.underWay === 0) this.totalMs += performance.now() - this.since;
      isOver = true;
    };
  }

  during<T>(work: () => Promise<T>): Promise<T> {
    const end = this.begin();
    return work().finally(end);
  }

  /** So much of the waiting only confirmed that the system was done. */
  discount(ms: number): void {
    this.totalMs -= ms;
  }

  note(what: string, ms: number, limitMs: number): void {
    const known = this.closest.get(what);
    if (known ? known.ms / known.limitMs < ms / limitMs : this.closest.size < MAX_WAITS)
      this.closest.set(what, { what, ms: Math.round(ms), limitMs });
  }
}
