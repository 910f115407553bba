import { type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { race, TIMED_OUT } from "../base/deadline.js";
import { formatDuration } from "../base/duration.js";
import { messageOf } from "../base/errors.js";
import { describeExit, shellStatus } from "../base/exit-status.js";
import { printable } from "../base/printable.js";
import { killGroup } from "../base/proc.js";
import type { Judged } from "../journal/events.js";
import { nameOf } from "../journal/problems.js";
import type { Recorder } from "../journal/recorder.js";
import type { Options } from "./plan/options.js";

const HOOK_LIMIT_MS = 5 * 60_000;

type Values = Readonly<Record<string, string | number | undefined>>;

/** A failure whose evidence has been saved. */
export interface SavedFailure {
  readonly event: Judged;
  readonly evidence: string;
  readonly signature?: string;
  /** How often that has come, with this time. */
  readonly count?: number;
}

/** The commands that a user has the run call. They run on this machine, and cannot change a verdict. */
export class Hooks {
  private hasOverrun = false;

  constructor(
    private readonly commands: Pick<Options, "onFailure" | "onEnd">,
    private readonly recorder: Recorder,
  ) {}

  /** One that has overrun is not called again, or its waits could take the whole night. */
  async afterFailure(
    { event, evidence, signature, count }: SavedFailure,
    signal: AbortSignal,
  ): Promise<void> {
    const { onFailure } = this.commands;
    if (!onFailure || this.hasOverrun) return;
    const { kind, message } =
      event.findings.find((finding) => finding.signature === signature) ?? event.findings[0] ?? {};
    const values = {
      ...{ ITERATION: event.iteration, TEST: nameOf(event), KIND: kind, MESSAGE: message },
      ...{ SIGNATURE: signature, COUNT: count, EVIDENCE: resolve(evidence) },
    };
    await this.call("--on-failure", onFailure, values, signal);
  }

  async atEnd(): Promise<void> {
    if (this.commands.onEnd) await this.call("--on-end", this.commands.onEnd, this.endValues);
  }

  /** For a process that must end before its next turn. */
  atEndWithoutPause(): void {
    const { onEnd } = this.commands;
    if (onEnd)
      spawnSync("sh", ["-c", onEnd], { ...this.surroundings(this.endValues), timeout: HOOK_LIMIT_MS });
  }

  private get endValues(): Values {
    const { verdict, iterations, passed, failed, errors, known } = this.recorder.tally.summary;
    return {
      VERDICT: verdict,
      ITERATIONS: iterations,
      PASSED: passed,
      FAILED: failed,
      ERRORS: errors,
      KNOWN: known,
    };
  }

  /** The values go in as variables, so that no text from a log is ever read as a command. */
  private surroundings(values: Values): Pick<SpawnOptions, "env" | "stdio"> {
    const { folder, tally } = this.recorder;
    const variables = Object.entries({
      FOLDER: resolve(folder.path),
      SEED: tally.start?.seed,
      ...values,
    }).map(([key, value]) => [`FUZZY_MONKEY_${key}`, printable(String(value ?? ""))]);
    return {
      env: { ...process.env, ...Object.fromEntries(variables) },
      stdio: ["ignore", "inherit", "inherit"],
    };
  }

  private async call(flag: string, command: string, values: Values, signal?: AbortSignal): Promise<void> {
    const child = spawn("sh", ["-c", command], { ...this.surroundings(values), detached: true });
    const complain = (what: string): void =>
      this.recorder.write({ type: "note", text: `the command of ${flag} ${what}` });
    try {
      const end = await race(once(child, "exit"), HOOK_LIMIT_MS, signal);
      this.hasOverrun ||= end === TIMED_OUT;
      if (end === TIMED_OUT)
        return complain(`was stopped after ${formatDuration(HOOK_LIMIT_MS)}, and is not called again`);
      const status = shellStatus(end[0], end[1]);
      if (status !== 0) complain(`gave ${describeExit(status)}`);
    } catch (error) {
      if (!signal?.aborted) complain(`could not be run: ${messageOf(error)}`);
    } finally {
      killGroup(child);
    }
  }
}
