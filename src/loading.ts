import { LifeCaptures } from "./capture/lives.js";
import { goldenAudit } from "./golden/audit.js";
import { countingLives } from "./isolation/lives.js";
import type { Execution } from "./run/execute.js";
import type { LaunchWrapperClass } from "./run/launch-wrapper.js";
import type { Options } from "./run/options.js";
import { loadSystem } from "./system/load.js";
import type { System } from "./system/model.js";

/** The system that the options name, with the audits that the tools around the monkey make. */
export function loadSystemOf(options: Options): Promise<System> {
  return loadSystem(options.system, options, { golden: goldenAudit });
}

/** Asked once for a run, as its clusters share what `--instrument` has seen. */
export function wrappersFor({
  options,
  recorder,
}: Parameters<Execution["wrappersFor"]>[0]): LaunchWrapperClass[] {
  if (options.instrument) return [countingLives(recorder.folder.feedback, options.logBudget)];
  return options.capture ? [LifeCaptures] : [];
}
