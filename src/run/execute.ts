import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import type { Backend } from "../backends/backend.js";
import { packageFile, packageVersion } from "../base/package-files.js";
import { newRunId } from "../cluster/cluster.js";
import type { CutOff } from "../journal/cut-off.js";
import { FORMAT, type Judged } from "../journal/events.js";
import type { Recorder } from "../journal/recorder.js";
import { writeJson } from "../journal/run-folder.js";
import { hasRoomFor, resultOf, type Summary } from "../journal/summary.js";
import type { System } from "../system/system.js";
import { ClusterProvider } from "./cluster-provider.js";
import { Controller } from "./controller.js";
import { saveEvidence } from "./evidence.js";
import { Hooks } from "./hooks.js";
import { JobPool } from "./jobs/pool.js";
import { StuckTest } from "./judge/episode.js";
import { knownUnderSettings } from "./judge/known-watch.js";
import type { LaunchWrapperClass } from "./launch-wrapper.js";
import { coverageOf } from "./plan/coverage.js";
import type { Options } from "./plan/options.js";
import type { Plan } from "./plan/plan.js";
import { writeSetup } from "./plan/setup.js";

/** What a program that owns the process can do for a run, when a user's code misbehaves in it. */
export interface Guarded {
  readonly journal: string;
  /** An error that nothing caught. */
  trouble(error: unknown): void;
  /** The present test is about to be cut off, which leaves the cluster in doubt. Returns what to call once it is. */
  breakDown(message: string): () => void;
  /** The process must end now. Puts that on record, and returns the verdict. */
  abandon(message: string): Summary["verdict"];
}

export interface Execution {
  readonly system: System;
  readonly backend: Backend;
  readonly options: Options;
  readonly plan: Plan;
  readonly recorder: Recorder;
  /** For a run that is resumed. */
  readonly cutOff?: CutOff;
  readonly signal?: AbortSignal;
  /** The tools that go into each life of each node. */
  readonly wrappersFor: (
    run: Pick<Execution, "options" | "system" | "recorder">,
  ) => readonly LaunchWrapperClass[];
  /** Is handed the run once its controller exists. */
  readonly guard?: (run: Guarded) => void;
  /** Is called, and waited for, when the hook for a failure is. */
  readonly onFailure?: (evidence: string, signal: AbortSignal) => Promise<void>;
  /** All that comes between the verdict and the hook for the end. */
  writeReports(): Promise<unknown>;
}

function begin({ system, backend, options, plan, recorder, cutOff }: Execution, run: string): void {
  const { folder, tally } = recorder;
  const { seed, mode, limit, inapplicable, args, shard } = plan;
  writeSetup(folder, { ...options, seed }, system, recorder.secrets);
  if (tally.start) {
    // These would tell of an end that no longer holds.
    for (const file of [folder.summary, folder.junit, folder.markdown, folder.report])
      rmSync(file, { force: true });
    recorder.write({ type: "resume", run, limit });
    // The faults that were in force, and the lines that it had seen, went with the last controller.
    const known = knownUnderSettings(system).filter(({ during, logged }) => !during && !logged);
    const verdict = cutOff?.verdict(tally, known);
    if (verdict) recorder.write(verdict);
    return;
  }
  const what = {
    release: packageVersion(),
    system: system.name,
    backend: system.backend,
    nodes: system.members.length,
    workload: system.chosenWorkloads.map(({ name }) => name).join(", ") || undefined,
    coverage: coverageOf(system, backend, plan),
  };
  const how = {
    mode,
    limit,
    inapplicable,
    drawnFrom: ["random", "guided"].includes(mode) ? plan.tests.map(({ name }) => name) : undefined,
    args,
    shard,
    folder: plan.hear || mode === "guided" ? folder.path : undefined,
  };
  const jobs = options.jobs > 1 ? options.jobs : undefined;
  recorder.write({ type: "start", run, format: FORMAT, seed, ...what, ...how, jobs });
}

function end(recorder: Recorder, interrupted: boolean): Summary {
  const { tally, failed, folder } = recorder;
  if (failed.aborted) recorder.write({ type: "error", message: failed.reason });
  for (const event of tally.lastWords(interrupted)) recorder.write(event);
  writeJson(folder.summary, tally.summary);
  return tally.summary;
}

async function control(
  { system, backend, options, plan, recorder, guard, wrappersFor, onFailure }: Execution,
  run: string,
  hooks: Hooks,
  interrupt: AbortSignal,
): Promise<void> {
  const afterTrouble = async (event: Judged): Promise<void> => {
    const evidence = await saveEvidence(event, provider.episodes, recorder, interrupt).catch(
      (error: unknown) => recorder.cannotWrite(error),
    );
    if (!evidence || resultOf(event) !== "fail" || interrupt.aborted) return;
    const { signature, iterations } = recorder.tally.problems.latestOf(0) ?? {};
    await hooks.afterFailure({ event, evidence, signature, count: iterations?.length }, interrupt);
    await onFailure?.(evidence, interrupt);
  };
  const { iterations, testingMs } = recorder.tally;
  const wrappers = wrappersFor({ options, system, recorder });
  const provider = new ClusterProvider(system, backend, run, recorder, interrupt, wrappers);
  const controller = new Controller({
    ...{ provider, plan, interrupt, afterTrouble },
    past: { iterations, testingMs },
    emit: (event) => recorder.write(event),
  });
  guard?.({
    trouble: (error) => controller.trouble(error),
    journal: resolve(recorder.folder.journal),
    breakDown(message) {
      const [{ health }, cause] = [provider.observed.cluster, new StuckTest(message)];
      health.foresee(cause);
      return () => health.report(cause);
    },
    abandon(message) {
      recorder.write({ type: "error", message });
      const { verdict } = end(recorder, false);
      // This process will not get another turn, so another writes the reports.
      spawnSync(process.execPath, [
        packageFile("bin/fuzzy-monkey.js"),
        "report",
        resolve(recorder.folder.path),
      ]);
      hooks.atEndWithoutPause();
      return verdict;
    },
  });
  await controller.run();
}

function whyNothingRuns({ inapplicable: [first] }: Plan): string {
  return `no test applies, so there is nothing to run${first ? ` (${first.name}: ${first.reason})` : ""}`;
}

/** Carries out a plan, or what is left of it, and fills the run's folder. */
export async function execute(execution: Execution): Promise<Summary> {
  const { options, plan, recorder, signal } = execution;
  const { tally } = recorder;
  const [run, hooks] = [newRunId(), new Hooks(options, recorder)];
  recorder.listen((event) => {
    for (const answer of plan.hear?.(event) ?? []) recorder.write(answer);
  });
  const interrupt = AbortSignal.any([recorder.failed, ...(signal ? [signal] : [])]);
  const pool = options.jobs > 1 ? new JobPool(options, plan, recorder) : undefined;
  try {
    if (pool) await pool.catchUp(signal);
    begin(execution, run);
    recorder.reserveRoom();
    if (plan.tests.length === 0) recorder.write({ type: "error", message: whyNothingRuns(plan) });
    else if (pool) await pool.run(hooks, interrupt);
    else if (!recorder.failed.aborted && hasRoomFor(plan.limit, tally.iterations, tally.testingMs))
      await control(execution, run, hooks, interrupt);
  } finally {
    await recorder.closeLogs();
  }
  try {
    const summary = end(recorder, signal?.aborted ?? false);
    await execution.writeReports();
    return summary;
  } finally {
    await hooks.atEnd();
  }
}
