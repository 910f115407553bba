import { signalIfAlive } from "../../../base/proc.js";
import { CPU_PERIOD_MS } from "../../backend.js";

/** Slows processes down without a cgroup, which an ordinary user lacks: stops them for most of each period. */
export class Throttle {
  private timer: NodeJS.Timeout | undefined;
  private stopped: readonly number[] = [];

  constructor(private readonly groups: () => readonly number[]) {}

  /** A share of 1 lets them run freely. */
  set(share: number): void {
    clearTimeout(this.timer);
    for (const group of this.stopped) signalIfAlive(-group, "SIGCONT");
    this.stopped = [];
    if (share >= 1) return;
    const since = performance.now();
    this.timer = setTimeout(() => {
      this.stopped = this.groups();
      for (const group of this.stopped) signalIfAlive(-group, "SIGSTOP");
      // A timer that came late gave them more than their share, which a longer stop takes back.
      const stopMs = Math.min((performance.now() - since) * (1 / share - 1), 2 * CPU_PERIOD_MS);
      this.timer = setTimeout(() => this.set(share), stopMs);
    }, share * CPU_PERIOD_MS);
  }
}
