import type { Execution } from "../run/execute.js";
import type { LaunchWrapperClass } from "../run/launch-wrapper.js";
import type { Options } from "../run/plan/options.js";
import { loadSystem } from "../system/load.js";
import type { Audit } from "../system/model.js";
import type { System } from "../system/system.js";
import { LifeCaptures } from "../tools/capture/lives.js";
import { fieldAudit } from "../tools/field/audit.js";
import { ValidatedLives } from "../tools/field/lives.js";
import { goldenAudit } from "../tools/golden/audit.js";
import { countingLives } from "../tools/instrument/lives.js";

const validates = (audit: Audit): boolean => audit.validates === true && !audit.skip;

/** The system that the options name, with the audits that the tools around the monkey make. */
export async function loadSystemOf(options: Options): Promise<System> {
  const system = await loadSystem(options.system, options, { golden: goldenAudit, field: fieldAudit });
  if (!options.field || system.audits.some(validates)) return system;
  const audit: Audit = {
    ...{ name: "field", validates: true, expect: "all", when: "eventually", needsQuorum: false },
    ...fieldAudit({}, system.here),
  };
  return { ...system, audits: [...system.audits, audit] };
}

/** Asked once for a run, as its clusters share what `--instrument` has seen. */
export function wrappersFor({
  options,
  system,
  recorder,
}: Parameters<Execution["wrappersFor"]>[0]): LaunchWrapperClass[] {
  const isValidated = [system, ...system.tests].some(({ audits }) => audits.some(validates));
  // The later one's preload is loaded first, which keeps validation out of a capture.
  return [
    ...(options.capture ? [LifeCaptures] : []),
    ...(options.instrument ? [countingLives(recorder.folder.feedback, options.logBudget)] : []),
    ...(isValidated ? [ValidatedLives] : []),
  ];
}
