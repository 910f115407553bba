import pino from "pino";
import type { Backend } from "../cluster/backend.js";
import { Cluster } from "../cluster/cluster.js";
import { formatDuration } from "../duration.js";
import { HarnessError, messageOf } from "../errors.js";
import { LogFile } from "../log/log-file.js";
import type { System } from "../system/model.js";
import { Controller } from "./controller.js";
import type { RunEvent } from "./events.js";
import { FORMAT } from "./events.js";
import type { JournalListener } from "./journal.js";
import { Journal } from "./journal.js";
import type { Options } from "./options.js";
import type { Plan } from "./plan.js";
import { assembleRig } from "./rig.js";
import type { RunFolder } from "./run-folder.js";
import { writeJson } from "./run-folder.js";
import type { Summary } from "./summary.js";
import { nameOf, Tally } from "./summary.js";

export interface Execution {
  readonly system: System;
  readonly backend: Backend;
  readonly options: Options;
  readonly plan: Plan;
  readonly folder: RunFolder;
  readonly listeners: readonly JournalListener[];
  readonly signal?: AbortSignal;
  /** Is handed the function to call with an error that nothing caught. */
  readonly onStrayErrors?: (report: (error: unknown) => void) => void;
}

/** The line that marks an event in `cluster.log`. */
function headingOf(event: RunEvent): string | undefined {
  if (event.type === "begin") return `start of test ${event.iteration}: ${event.test}`;
  if (event.type === "action") return [event.action, event.node, event.detail].filter(Boolean).join(" ");
  if (event.type !== "iteration" && event.type !== "phase") return undefined;
  const what = event.type === "iteration" ? `test ${event.iteration}: ${event.test}` : nameOf(event);
  return `end of ${what}: ${event.verdict} in ${formatDuration(event.ms)}`;
}

/** Carries out a plan and fills the run's folder. */
export async function execute({
  system,
  backend,
  options,
  plan,
  folder,
  listeners,
  signal,
  onStrayErrors,
}: Execution): Promise<Summary> {
  const startedAt = performance.now();
  const stop = new AbortController();
  let writeError: Error | undefined;
  const cannotWrite = (error: unknown): void => {
    writeError ??= new HarnessError(`cannot write to ${folder.path}: ${messageOf(error)}`);
    stop.abort();
  };
  const destination = pino.destination({ dest: folder.controllerLog, sync: true }).on("error", cannotWrite);
  const logger = pino(
    { level: "debug", base: { job: 0 }, timestamp: pino.stdTimeFunctions.isoTime },
    destination,
  );
  const logFile = new LogFile(folder.clusterLog, cannotWrite);
  const cluster = new Cluster(backend);
  cluster.store.subscribe((record) => logFile.record(record));
  const tally = new Tally();
  const record = (event: RunEvent): void => {
    tally.add(event);
    const heading = headingOf(event);
    if (heading) logFile.heading(heading);
    logger.info(heading ?? event.type);
  };
  const journal = new Journal(folder.journal, 0, [record, ...listeners], cannotWrite);

  const { seed, mode, limit, inapplicable, args } = plan;
  writeJson(folder.setup, { format: FORMAT, options: { ...options, seed }, system: resolved(system) });
  const start = {
    format: FORMAT,
    seed,
    system: system.name,
    backend: backend.name,
    nodes: system.members.length,
  };

  journal.write({ type: "start", run: cluster.runId, ...start, mode, limit, inapplicable, args });
  for (const why of new Set(Object.values(backend.lacks))) {
    const faults = Object.entries(backend.lacks).flatMap(([fault, reason]) => (reason === why ? fault : []));
    journal.write({ type: "note", text: `no ${faults.join(", ")} faults: ${why}` });
  }
  if (plan.tests.length === 0)
    journal.write({ type: "error", message: "no test applies, so there is nothing to run" });
  else {
    const rig = assembleRig(system, cluster, logger);
    const interrupt = AbortSignal.any([stop.signal, ...(signal ? [signal] : [])]);
    const controller = new Controller(rig, plan, (event) => journal.write(event), interrupt);
    onStrayErrors?.((error) => controller.trouble(error));
    await controller.run();
  }
  logFile.close();
  const interrupted = signal?.aborted ?? false;
  if (writeError) journal.write({ type: "error", message: writeError.message });
  const { passed, failed, errors } = tally.summary;
  if (passed + failed + errors === 0 && !interrupted)
    journal.write({ type: "error", message: "no test ran" });
  journal.write({ type: "end", interrupted, ms: Math.round(performance.now() - startedAt) });
  logger.level = "silent";
  destination.end();
  writeJson(folder.summary, tally.summary);
  return tally.summary;
}

/** The system as `run.json` holds it, with steps by name. */
function resolved(system: System): unknown {
  return {
    ...system,
    tests: system.tests.map((test) => ({ ...test, steps: test.steps.map(({ name }) => name) })),
  };
}
