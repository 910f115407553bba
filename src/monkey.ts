import { writeFileSync } from "node:fs";
import { createBackend } from "./cluster/backends.js";
import { reportHtml } from "./report/html.js";
import { junitXml } from "./report/junit.js";
import { readRun } from "./report/recorded-run.js";
import type { Execution } from "./run/execute.js";
import { execute } from "./run/execute.js";
import type { JournalListener } from "./run/journal.js";
import type { RunOptions } from "./run/options.js";
import { parseOptions } from "./run/options.js";
import { planRun } from "./run/plan.js";
import { createRunFolder } from "./run/run-folder.js";
import type { Summary } from "./run/summary.js";
import { loadSystem } from "./system/load.js";

export interface RunResult extends Summary {
  /** The run's folder. */
  readonly folder: string;
}

export interface Hooks extends Pick<Execution, "signal" | "onStrayErrors"> {
  readonly reporterFor?: (folder: string) => JournalListener;
}

/** A whole run, from options to reports. The command line and the library both come through here. */
export async function runMonkey(given: unknown, { reporterFor, ...hooks }: Hooks): Promise<RunResult> {
  const options = parseOptions(given);
  const system = await loadSystem(options.system, options);
  const backend = await createBackend(system.backend);
  const plan = planRun(system, backend.lacks, options);
  const folder = createRunFolder(options.out, system.name);
  const listeners = reporterFor ? [reporterFor(folder.path)] : [];
  const summary = await execute({ system, backend, options, plan, folder, listeners, ...hooks });
  const recorded = await readRun(folder.journal);
  writeFileSync(folder.junit, junitXml(recorded));
  writeFileSync(folder.report, reportHtml(recorded));
  return { ...summary, folder: folder.path };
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
