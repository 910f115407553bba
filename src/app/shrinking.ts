import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { openRunFolder, type RunFolder } from "../journal/run-folder.js";
import { writeReports } from "../report/files.js";
import { readRun } from "../report/recorded-run.js";
import type { Shrunk } from "../triage/shrink/result.js";
import { EXAMPLE_RUN, type Shrinking, shrink } from "../triage/shrink/shrink.js";
import { readTrials } from "../triage/trials.js";
import { loadSystemOf, wrappersFor } from "./loading.js";

const DEFAULT_BUDGET_MS = 20 * 60_000;

export interface ShrinkCaller extends Pick<Shrinking, "signal" | "guard" | "onSystem" | "onProgress"> {
  readonly onShrunk?: (result: Shrunk, folder: RunFolder) => void;
}

/** Shrinks one of a run's distinct failures, and puts the result into the run's reports. */
export async function shrinkFailure(
  folder: RunFolder,
  number: number,
  { budgetMs = DEFAULT_BUDGET_MS, jobs, set }: Partial<Pick<Shrinking, "budgetMs" | "jobs" | "set">>,
  caller: ShrinkCaller,
): Promise<Shrunk> {
  const past = await readTrials(folder);
  const result = await shrink({
    ...caller,
    folder,
    past,
    number,
    load: loadSystemOf,
    wrappersFor,
    budgetMs,
    set,
    // A merged run's jobs were on many machines.
    jobs: jobs ?? (past.tally.start?.merged ? 1 : (past.tally.start?.jobs ?? 1)),
  });
  caller.onShrunk?.(result, folder);
  if (!result.test) return result;
  const example = join(folder.path, dirname(result.test.file), EXAMPLE_RUN);
  for (const one of [folder, ...(existsSync(example) ? [openRunFolder(example)] : [])])
    writeReports(await readRun(one));
  return result;
}
