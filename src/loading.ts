import { goldenAudit } from "./golden/audit.js";
import type { Options } from "./run/options.js";
import { loadSystem } from "./system/load.js";
import type { System } from "./system/model.js";

/** The system that the options name, with the audits that the tools around the monkey make. */
export function loadSystemOf(options: Options): Promise<System> {
  return loadSystem(options.system, options, { golden: goldenAudit });
}
