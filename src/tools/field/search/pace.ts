// Holds validation to its share of a processor, and to less while the machine is busy.
import { cpus, freemem } from "node:os";
import { sleep } from "../../../base/deadline.js";
import type { Settings } from "../settings.js";

/** Work goes on until so much is owed, so that a copy is not stopped for every millisecond. */
const CREDIT_MS = 30;
/** Under a tiny share, a coordinator that only waits would run up a debt without end. */
const MOST_OWED_MS = 2000;
const LONGEST_NAP_MS = 250;
const SAMPLE_MS = 1000;
const SLOWDOWN_WHEN_BUSY = 4;

/** Since boot, over all processors. */
export interface MachineTimes {
  readonly busyMs: number;
  readonly totalMs: number;
}

function machineTimes(): MachineTimes {
  const all = cpus().map(({ times }) => times);
  const busyMs = all.reduce((sum, { user, nice, sys, irq }) => sum + user + nice + sys + irq, 0);
  return { busyMs, totalMs: all.reduce((sum, { idle }) => sum + idle, busyMs) };
}

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export const MACHINE = { times: machineTimes, freeBytes: freemem, nowMs: () => performance.now(), ownCpuMs };

export class Pace {
  /** All that the copies and their coordinator have used. */
  spentMs = 0;
  /** Once the program has ended, there is nobody to spare. */
  isLifted = false;
  private owedMs = 0;
  private reckoned: { readonly atMs: number; readonly ownMs: number };
  private sample: MachineTimes & { readonly atMs: number; readonly spentMs: number };
  private load = 0;

  constructor(
    private readonly settings: () => Pick<Settings, "cpu" | "busy" | "memoryBytes">,
    private readonly machine = MACHINE,
  ) {
    this.reckoned = { atMs: machine.nowMs(), ownMs: machine.ownCpuMs() };
    this.sample = { ...machine.times(), atMs: machine.nowMs(), spentMs: 0 };
  }

  /** Why no snapshot should be made now. */
  get hindrance(): string | undefined {
    if (this.machine.freeBytes() < 2 * this.settings().memoryBytes) return "the machine is short of memory";
    return this.isBusy ? "the machine is busy" : undefined;
  }

  /** How long work must wait. */
  get dueMs(): number {
    const { cpu } = this.settings();
    const share = this.isBusy ? cpu / SLOWDOWN_WHEN_BUSY : cpu;
    const now = { atMs: this.machine.nowMs(), ownMs: this.machine.ownCpuMs() };
    this.spend(now.ownMs - this.reckoned.ownMs);
    this.owedMs = Math.max(0, this.owedMs - (now.atMs - this.reckoned.atMs) * share);
    this.reckoned = now;
    if (this.isLifted || share >= 1) this.owedMs = 0;
    return this.owedMs > CREDIT_MS ? this.owedMs / share : 0;
  }

  /** What others use of the machine: validation must not back off from itself. */
  private get isBusy(): boolean {
    const { sample, spentMs } = this;
    const atMs = this.machine.nowMs();
    if (atMs - sample.atMs >= SAMPLE_MS) {
      this.sample = { ...this.machine.times(), atMs, spentMs };
      const othersMs = this.sample.busyMs - sample.busyMs - (spentMs - sample.spentMs);
      this.load = Math.min(1, othersMs / (this.sample.totalMs - sample.totalMs));
    }
    return this.load > this.settings().busy;
  }

  spend(cpuMs: number): void {
    this.spentMs += cpuMs;
    this.owedMs = Math.min(MOST_OWED_MS, this.owedMs + cpuMs);
  }

  /** In naps, so that new settings count at once. */
  async rest(signal: AbortSignal): Promise<void> {
    for (let dueMs = this.dueMs; dueMs > 0; dueMs = this.dueMs)
      await sleep(Math.min(dueMs, LONGEST_NAP_MS), signal);
  }
}
