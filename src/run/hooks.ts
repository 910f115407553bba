// The commands that a user has the run call. They run on this machine, and cannot change a verdict.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { describeExit, shellStatus } from "../cluster/exit-status.js";
import { signalIfAlive } from "../cluster/local/hub/process-tree.js";
import { race, TIMED_OUT } from "../deadline.js";
import { formatDuration } from "../duration.js";
import { messageOf } from "../errors.js";
import { printable } from "../log/text.js";
import type { Judged } from "./events.js";
import { nameOf } from "./problems.js";
import type { Recorder } from "./storage/recorder.js";

const HOOK_LIMIT_MS = 5 * 60_000;

type Values = Readonly<Record<string, string | number | undefined>>;

/** The values go in as variables, so that no text from a log is ever read as a command. */
async function callHook(
  flag: string,
  command: string,
  values: Values,
  recorder: Recorder,
  signal?: AbortSignal,
): Promise<void> {
  const all = { FOLDER: resolve(recorder.folder.path), SEED: recorder.tally.start?.seed, ...values };
  const variables = Object.entries(all).map(([key, value]) => [
    `FUZZY_MONKEY_${key}`,
    printable(String(value ?? "")),
  ]);
  const child = spawn("sh", ["-c", command], {
    env: { ...process.env, ...Object.fromEntries(variables) },
    stdio: ["ignore", "inherit", "inherit"],
    detached: true,
  });
  const complain = (what: string): void =>
    recorder.write({ type: "note", text: `the command of ${flag} ${what}` });
  try {
    const end = await race(once(child, "exit"), HOOK_LIMIT_MS, signal);
    if (end === TIMED_OUT) return complain(`was stopped after ${formatDuration(HOOK_LIMIT_MS)}`);
    const status = shellStatus(end[0], end[1]);
    if (status !== 0) complain(`gave ${describeExit(status)}`);
  } catch (error) {
    if (!signal?.aborted) complain(`could not be run: ${messageOf(error)}`);
  } finally {
    if (child.pid && child.exitCode === null && child.signalCode === null)
      signalIfAlive(-child.pid, "SIGKILL");
  }
}

export function callFailureHook(
  command: string,
  event: Judged,
  evidence: string,
  recorder: Recorder,
  signal: AbortSignal,
): Promise<void> {
  const [first] = event.findings;
  const values = {
    ITERATION: event.iteration,
    TEST: nameOf(event),
    KIND: first?.kind,
    MESSAGE: first?.message,
    SIGNATURE: first?.signature,
    COUNT: recorder.tally.problems.latest?.iterations.length,
    EVIDENCE: resolve(evidence),
  };
  return callHook("--on-failure", command, values, recorder, signal);
}

export function callEndHook(command: string, recorder: Recorder): Promise<void> {
  const { verdict, iterations, passed, failed, errors, known } = recorder.tally.summary;
  const values = {
    VERDICT: verdict,
    ITERATIONS: iterations,
    PASSED: passed,
    FAILED: failed,
    ERRORS: errors,
    KNOWN: known,
  };
  return callHook("--on-end", command, values, recorder);
}
