import { createBackend } from "./cluster/backends.js";
import { writeReports } from "./report/files.js";
import { readRun } from "./report/recorded-run.js";
import type { Execution } from "./run/execute.js";
import { execute } from "./run/execute.js";
import type { Options, RunOptions } from "./run/options.js";
import { parseOptions } from "./run/options.js";
import { planRun } from "./run/plan.js";
import { catchUp, readPast } from "./run/resumption.js";
import { takeLock } from "./run/storage/lock.js";
import type { JournalListener } from "./run/storage/recorder.js";
import { Recorder } from "./run/storage/recorder.js";
import type { RunFolder } from "./run/storage/run-folder.js";
import { createRunFolder, openRunFolder } from "./run/storage/run-folder.js";
import type { Summary } from "./run/summary.js";
import { Tally } from "./run/summary.js";
import { loadSystem } from "./system/load.js";

export interface RunResult extends Summary {
  /** The run's folder. */
  readonly folder: string;
}

export interface Caller extends Pick<Execution, "signal" | "guard"> {
  /** Is called before any code of a test is, with the longest that one may take. */
  readonly beforeTests?: (limitMs: number) => void;
  /** The tally has counted each event by the time that the reporter hears of it. */
  readonly reporterFor?: (folder: string, tally: Tally) => JournalListener;
}

type Prepared = Pick<Execution, "options" | "system" | "backend" | "plan" | "cutOff">;

async function prepare(options: Options, { beforeTests }: Caller): Promise<Prepared> {
  const system = await loadSystem(options.system, options);
  const backend = await createBackend(system.backend);
  beforeTests?.(Math.max(system.limits.test, ...system.tests.map(({ limits }) => limits.test ?? 0)));
  return { options, system, backend, plan: planRun(system, backend.lacks, options) };
}

async function carryOut(
  prepared: Prepared,
  folder: RunFolder,
  tally: Tally,
  { reporterFor, signal, guard }: Caller,
): Promise<RunResult> {
  const listeners = reporterFor ? [reporterFor(folder.path, tally)] : [];
  const summary = await execute({
    ...prepared,
    signal,
    guard,
    recorder: new Recorder(folder, tally, prepared.options.logBudget, listeners),
    writeReports: async () => writeReports(await readRun(folder)),
  });
  return { ...summary, folder: folder.path };
}

/** A whole run, from options to reports. The command line and the library both come through here. */
export async function runMonkey(given: unknown, caller: Caller): Promise<RunResult> {
  const options = parseOptions(given);
  const fresh = options.resume === undefined ? await prepare(options, caller) : undefined;
  const folder = fresh ? createRunFolder(options.out, fresh.system.name) : openRunFolder(options.resume);
  const unlock = takeLock(folder);
  try {
    if (fresh) return await carryOut(fresh, folder, new Tally(), caller);
    const past = await readPast(folder, given as RunOptions);
    const prepared = await prepare(past.options, caller);
    catchUp(prepared.plan, past.tally, folder);
    return await carryOut({ ...prepared, cutOff: past.cutOff }, folder, past.tally, caller);
  } finally {
    unlock();
  }
}

/**
 * Does what `fuzzy-monkey run` does, and prints nothing. It resolves whatever the verdict, and rejects for
 * bad options or a bad description. Aborting `signal` interrupts the run.
 */
export function run({
  signal,
  ...options
}: RunOptions & { readonly signal?: AbortSignal } = {}): Promise<RunResult> {
  return runMonkey(options, { signal });
}
