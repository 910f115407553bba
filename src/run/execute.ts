import { rmSync } from "node:fs";
import type { Backend } from "../cluster/backend.js";
import { newRunId } from "../cluster/cluster.js";
import type { System } from "../system/model.js";
import { Controller } from "./controller.js";
import type { Judged } from "./events.js";
import { FORMAT } from "./events.js";
import { saveEvidence } from "./evidence.js";
import { callEndHook, callFailureHook } from "./hooks.js";
import type { Options } from "./options.js";
import type { Plan } from "./plan.js";
import type { Rig } from "./rig.js";
import { Stage } from "./stage.js";
import type { Recorder } from "./storage/recorder.js";
import { writeJson } from "./storage/run-folder.js";
import type { Summary } from "./summary.js";
import { hasRoomFor, resultOf } from "./summary.js";

/** What a program that owns the process can do for a run, when a user's code misbehaves in it. */
export interface Guarded {
  /** An error that nothing caught. */
  trouble(error: unknown): void;
  /** The present test has been cut off, and the cluster is in doubt. */
  breakDown(error: Error): void;
  /** The process must end now. Puts that on record, and returns the verdict. */
  abandon(message: string): Summary["verdict"];
}

export interface Execution {
  readonly system: System;
  readonly backend: Backend;
  readonly options: Options;
  readonly plan: Plan;
  readonly recorder: Recorder;
  readonly signal?: AbortSignal;
  /** Is handed the run once its controller exists. */
  readonly guard?: (run: Guarded) => void;
  writeReports(): Promise<unknown>;
}

/** The system as `run.json` holds it, with steps by name. */
function resolved(system: System): unknown {
  return {
    ...system,
    tests: system.tests.map((test) => ({ ...test, steps: test.steps.map(({ name }) => name) })),
  };
}

function begin({ system, backend, options, plan, recorder }: Execution, run: string): void {
  const { folder, tally } = recorder;
  const { seed, mode, limit, inapplicable, args } = plan;
  if (tally.start) {
    // These would tell of an end that no longer holds.
    for (const file of [folder.summary, folder.junit, folder.markdown, folder.report])
      rmSync(file, { force: true });
    recorder.write({ type: "resume", run, limit });
    return;
  }
  writeJson(folder.setup, { format: FORMAT, options: { ...options, seed }, system: resolved(system) });
  const what = { system: system.name, backend: backend.name, nodes: system.members.length };
  recorder.write({ type: "start", run, format: FORMAT, seed, ...what, mode, limit, inapplicable, args });
  for (const why of new Set(Object.values(backend.lacks))) {
    const faults = Object.entries(backend.lacks).flatMap(([fault, reason]) => (reason === why ? fault : []));
    recorder.write({ type: "note", text: `no ${faults.join(", ")} faults: ${why}` });
  }
}

function end(recorder: Recorder, interrupted: boolean): Summary {
  const { tally, failed, folder } = recorder;
  if (failed.aborted) recorder.write({ type: "error", message: failed.reason });
  const { passed, failed: failures, errors, known } = tally.summary;
  if (passed + failures + errors === 0 && !interrupted)
    recorder.write({ type: "error", message: known > 0 ? "no test passed" : "no test ran" });
  recorder.write({ type: "end", interrupted, ms: tally.elapsedMs });
  writeJson(folder.summary, tally.summary);
  return tally.summary;
}

async function control(
  { system, backend, options, plan, recorder, signal, guard }: Execution,
  run: string,
): Promise<void> {
  const interrupt = AbortSignal.any([recorder.failed, ...(signal ? [signal] : [])]);
  const afterTrouble = async (event: Judged, rig: Rig): Promise<void> => {
    const evidence = await saveEvidence(event, rig, recorder, interrupt).catch((error: unknown) =>
      recorder.cannotWrite(error),
    );
    if (evidence && options.onFailure && resultOf(event) === "fail" && !interrupt.aborted)
      await callFailureHook(options.onFailure, event, evidence, recorder, interrupt);
  };
  const { iterations, testingMs } = recorder.tally;
  const stage = new Stage(system, backend, run, recorder, interrupt);
  const controller = new Controller({
    ...{ stage, plan, interrupt, afterTrouble },
    past: { iterations, testingMs },
    emit: (event) => recorder.write(event),
  });
  guard?.({
    trouble: (error) => controller.trouble(error),
    breakDown: (error) => stage.rig.cluster.health.report(error),
    abandon(message) {
      recorder.write({ type: "error", message });
      return end(recorder, false).verdict;
    },
  });
  await controller.run();
}

/** Carries out a plan, or what is left of it, and fills the run's folder. */
export async function execute(execution: Execution): Promise<Summary> {
  const { options, plan, recorder, signal } = execution;
  const { tally } = recorder;
  const run = newRunId();
  try {
    begin(execution, run);
    if (plan.tests.length === 0)
      recorder.write({ type: "error", message: "no test applies, so there is nothing to run" });
    else if (!recorder.failed.aborted && hasRoomFor(plan.limit, tally.iterations, tally.testingMs))
      await control(execution, run);
  } finally {
    await recorder.closeLogs();
  }
  try {
    const summary = end(recorder, signal?.aborted ?? false);
    await execution.writeReports();
    return summary;
  } finally {
    if (options.onEnd) await callEndHook(options.onEnd, recorder);
  }
}
