// Takes one copy from choice to choice, and holds it to its limits on the way.

import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { formatDuration } from "../../../base/duration.js";
import { HarnessError } from "../../../base/errors.js";
import { describeExit } from "../../../base/exit-status.js";
import { excerpt } from "../../../base/printable.js";
import { formatSize } from "../../../base/size.js";
import type { Report } from "../orders.js";
import type { Settings } from "../settings.js";
import type { CopyProcess } from "../snapshots/snapshot.js";
import { activityOf, memoryOf } from "./meter.js";
import type { Pace } from "./pace.js";
import { blame, cut, type Stop, stopOfDeath, TOO_MUCH_MEMORY } from "./stops.js";

const TICK_MS = 25;
/** Counting a large process's pages takes milliseconds. */
const TICKS_PER_WEIGHING = 4;
const MOST_OUTPUT_BYTES = 2e6;
const KEPT_LINES = 50;

export interface PathStep {
  readonly stop: Stop;
  /** The last lines that it printed. */
  readonly output: readonly string[];
}

export interface Rules {
  readonly settings: Pick<Settings, "memoryBytes" | "maxStepMs">;
  readonly pace: Pace;
  readonly signal: AbortSignal;
  isOhDarn(line: string): boolean;
}

export class Walker {
  /** Tells the copy's reports from the program's output. */
  private readonly word = randomUUID();
  private cpuMs = 0;
  /** What it had before its path began. A playback first has to build the whole state. */
  private baseBytes: number | undefined;

  constructor(
    private readonly copy: CopyProcess,
    private readonly rules: Rules,
  ) {}

  /** From the snapshot, or with the choice of this index, to the next stop. */
  async step(index?: number): Promise<PathStep> {
    const { copy, rules } = this;
    await rules.pace.rest(rules.signal);
    copy.input.write(`${index ?? this.word}\n`);
    const output: string[] = [];
    let ohDarn: Stop | undefined;
    const hear = (text: string): void => {
      const line = stripVTControlCharacters(text).trimEnd();
      if (line && output.push(excerpt(line)) > KEPT_LINES) output.shift();
      if (ohDarn?.kind !== "finding" && rules.isOhDarn(line)) ohDarn = blame("oh-darn", excerpt(line));
    };
    const stop = await this.follow(hear, output);
    if (this.baseBytes === undefined) throw await this.whyNotBegun(output.at(-1));
    // The first sign of trouble names it, but a finding outranks a cut. What is said for lack of memory is none.
    const isStarved = stop.kind === "cut" && stop.message === TOO_MUCH_MEMORY;
    const counts = ohDarn?.kind === "finding" ? !isStarved : stop.kind !== "finding";
    return { stop: ohDarn && counts ? { ...ohDarn, view: stop.view } : stop, output };
  }

  async end(): Promise<void> {
    this.charge(activityOf(this.copy.pid).cpuMs);
    this.copy.signal("SIGKILL");
    this.charge((await this.copy.ended.catch(() => undefined))?.cpuMs ?? 0);
    this.copy.output.close();
  }

  private async whyNotBegun(lastLine: string | undefined): Promise<Error> {
    this.copy.signal("SIGKILL");
    const { complaint, status } = await this.copy.ended;
    const why = lastLine?.replace(/^trouble /, "") ?? describeExit(status);
    return new HarnessError(complaint ?? `a copy could not begin: ${why}`);
  }

  private async follow(hear: (line: string) => void, heard: readonly string[]): Promise<Stop> {
    const { copy, rules, word } = this;
    const bytesBefore = copy.output.bytes;
    let [tickedAt, ticks, usedMs] = [performance.now(), 0, 0];
    for (;;) {
      const line = copy.output.take();
      if (line?.startsWith(word)) {
        const report: Report = JSON.parse(line.slice(word.length));
        if (report.kind === "error")
          return { ...blame("error", report.message, report.stack), view: report.view };
        if (report.kind !== "begun") return report;
        this.charge(activityOf(copy.pid).cpuMs);
        this.baseBytes = copy.isRebuilt ? memoryOf(copy.pid) : 0;
      } else if (line !== undefined) hear(line);
      else if (copy.output.isOver) return this.inquest(heard);
      else await copy.output.wait(TICK_MS, rules.signal);
      if (copy.output.bytes - bytesBefore > MOST_OUTPUT_BYTES)
        return cut(`it printed more than ${formatSize(MOST_OUTPUT_BYTES)} in one step`);
      if (performance.now() - tickedAt < TICK_MS) continue;
      const { cpuMs, isAsleep } = activityOf(copy.pid);
      // Time in the queue for a processor is not its own, so a loaded machine cuts no path.
      const tickMs = Math.max(this.charge(cpuMs), isAsleep ? TICK_MS : 0);
      if (this.baseBytes !== undefined) {
        usedMs += tickMs;
        const { maxStepMs, memoryBytes } = rules.settings;
        if (usedMs > maxStepMs) return cut(`a step took more than ${formatDuration(maxStepMs)}`);
        if (++ticks % TICKS_PER_WEIGHING === 0 && memoryOf(copy.pid) - this.baseBytes > memoryBytes)
          return cut(TOO_MUCH_MEMORY);
      }
      await this.throttle();
      tickedAt = performance.now();
    }
  }

  /** At the kernel's limit on memory, V8 may crash without saying why. */
  private async inquest(heard: readonly string[]): Promise<Stop> {
    const { status, grownBytes = 0 } = await this.copy.ended;
    return grownBytes > this.rules.settings.memoryBytes ? cut(TOO_MUCH_MEMORY) : stopOfDeath(status, heard);
  }

  private async throttle(): Promise<void> {
    const { pace, signal } = this.rules;
    if (pace.dueMs === 0) return;
    this.copy.signal("SIGSTOP");
    await pace.rest(signal);
    this.copy.signal("SIGCONT");
  }

  /** Returns how much is new. */
  private charge(totalMs: number): number {
    const moreMs = Math.max(0, totalMs - this.cpuMs);
    this.cpuMs += moreMs;
    this.rules.pace.spend(moreMs);
    return moreMs;
  }
}
