import { closeSync, fstatSync, mkdtempSync, openSync, readSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatDuration } from "../../base/duration.js";
import { codeOf, HarnessError, messageOf, UsageError } from "../../base/errors.js";
import { describeExit, shellStatus } from "../../base/exit-status.js";
import type { Launched } from "../inject/stand-in.js";
import { launch } from "./launch.js";
import type { Outcome, PlaybackOrders } from "./orders.js";
import { createCaptureFile } from "./private-file.js";
import { programOf } from "./program.js";
import { survey } from "./survey.js";

export interface PlaybackOptions extends Pick<PlaybackOrders, "isQuiet" | "inspect"> {
  readonly out?: string;
  readonly program?: string;
  readonly node?: string;
  readonly timeoutMs?: number;
}

export interface Played {
  readonly outcome: Outcome | { readonly kind: "interrupted"; readonly status: number };
  readonly tornLine: number | undefined;
  readonly caution: string | undefined;
}

/** How long a program may go on after the last event. It may have been killed because it hung. */
const BUSY_MS = 1000;
const SPARE_MS = 60_000;
const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"];

function openCapture(file: string): number {
  try {
    if (!statSync(file).isFile()) throw new Error("it is not a regular file");
    return openSync(file, "r");
  } catch (error) {
    throw new UsageError(
      `cannot read ${file}: ${codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error)}`,
    );
  }
}

/** A file with no name, so that nothing is left of it however this process ends. */
function openScratch(): number {
  const folder = mkdtempSync(join(tmpdir(), "monkey-playback-"));
  const fd = openSync(join(folder, "outcome"), "w+");
  rmSync(folder, { recursive: true });
  return fd;
}

function readOutcome(fd: number): Outcome | undefined {
  const bytes = Buffer.alloc(fstatSync(fd).size);
  readSync(fd, bytes, 0, bytes.length, 0);
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

async function outcomeOf(
  file: string,
  { child, ended }: Launched,
  fd: number,
  limitMs: number | undefined,
): Promise<Played["outcome"]> {
  const startedAt = performance.now();
  let wasBusy = false;
  const watch = setInterval(() => {
    const outcome = readOutcome(fd);
    const isBusy = outcome?.kind === "end" && outcome.isBusy === true;
    const isOverdue = (wasBusy && isBusy) || performance.now() - startedAt > (limitMs ?? 0);
    if (isOverdue && limitMs !== undefined) child.kill("SIGKILL");
    wasBusy = isBusy;
  }, BUSY_MS);
  const { code, signal } = await ended.finally(() => clearInterval(watch));
  const status = shellStatus(code, signal);
  if (signal && INTERRUPTS.includes(signal)) return { kind: "interrupted", status };
  const outcome = readOutcome(fd);
  if (outcome)
    return outcome.kind === "end" ? { ...outcome, isBusy: outcome.isBusy && child.killed } : outcome;
  if (child.killed && signal === "SIGKILL")
    throw new HarnessError(
      `${file}: the program is still busy after ${formatDuration(limitMs ?? 0)}. If it does not hang, give a longer --timeout.`,
    );
  throw new HarnessError(
    `${file}: the program's process ended with ${describeExit(status)} before the playback had a verdict.`,
  );
}

export async function playBack(file: string, options: PlaybackOptions): Promise<Played> {
  const { out, isQuiet, inspect } = options;
  const capture = openCapture(file);
  const opened = [capture];
  try {
    const { start, lastLine, ms, tornLine } = survey(file, capture);
    if ((inspect?.stopAt ?? 0) > lastLine)
      throw new UsageError(`--stop-at ${inspect?.stopAt}: the last event of ${file} is on line ${lastLine}.`);
    const { command, cwd, env, moved, caution } = programOf(file, start, options);
    const [copy, original] = [
      out === undefined ? undefined : statSync(out, { throwIfNoEntry: false }),
      fstatSync(capture),
    ];
    if (copy?.ino === original.ino && copy.dev === original.dev)
      throw new UsageError(`--out ${out} is the capture that is to be played.`);
    const scratch = openScratch();
    opened.push(scratch);
    if (out !== undefined) opened.push(createCaptureFile(out));
    const fds = { capture: 3, outcome: 4, copy: out === undefined ? undefined : 5 };
    const shown = isQuiet ? "ignore" : "inherit";
    const launched = await launch(
      command,
      { mode: "playback", fds, moved, isQuiet, inspect },
      { cwd, env, stdio: ["ignore", shown, shown, ...opened] },
    );
    const limitMs = inspect ? undefined : (options.timeoutMs ?? SPARE_MS + 2 * ms);
    return { outcome: await outcomeOf(file, launched, scratch, limitMs), tornLine, caution };
  } finally {
    for (const fd of opened) closeSync(fd);
  }
}
