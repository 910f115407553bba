const BEAT_MS = 100;

/** Measures how long this process stands still: stopped, starved, or held up by a user's test. */
export class StallMeter {
  private lastBeat = performance.now();
  private longestMs = 0;
  private readonly timer = setInterval(() => this.beat(), BEAT_MS).unref();

  /** Returns the longest stall since the meter was made. */
  stop(): number {
    clearInterval(this.timer);
    this.beat();
    return this.longestMs;
  }

  private beat(): void {
    const now = performance.now();
    this.longestMs = Math.max(this.longestMs, now - this.lastBeat - BEAT_MS);
    this.lastBeat = now;
  }
}
