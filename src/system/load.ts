import { basename, dirname, resolve } from "node:path";
import { impliedBackend } from "../backends/index.js";
import { UsageError } from "../base/errors.js";
import { keysOf } from "../base/schema/shapes.js";
import { parseSource, refuse, type Source } from "../base/schema/source.js";
import { suggest } from "../base/spelling.js";
import { adjustBank, loadBank, loadWorkloads, readSource } from "./bank.js";
import { readTemplates } from "./config-files.js";
import { descriptionProblems, systemProblems } from "./cross-checks.js";
import { locateSystem } from "./files/locate.js";
import type { AuditTools } from "./model.js";
import { membersOf, resolveImage, resolveRoles } from "./roles.js";
import { DEFAULT_LIMITS } from "./schema/limits.js";
import { type Description, type PlainKeys, plainKeys, systemSchema } from "./schema/system.js";
import { NO_WORKLOAD, type Workload } from "./schema/workload.js";
import { resolveSettings } from "./settings.js";
import type { System } from "./system.js";

/** Unless told otherwise, late lines are listened for through so many quiet periods. */
const AFTERMATH_IN_QUIETS = 2;

/** What the command line can change in a description. */
export type Overrides = Partial<Pick<System, "backend" | "hosts" | "speeds">> & {
  readonly nodes?: number;
  /** Files of more tests. */
  readonly test?: readonly string[];
  readonly set?: Readonly<Record<string, string>>;
};

/** All of them run, unless the user or the description chooses. */
function chooseWorkloads(
  source: Source,
  { workload: written, settings }: Description,
  workloads: readonly Workload[],
  asked: string | undefined,
): readonly Workload[] {
  const names = [...workloads.map(({ name }) => name), NO_WORKLOAD];
  const whyNot = (name: string): string => `"${name}", which is not a workload. ${suggest(name, names)}`;
  if (written !== undefined && !names.includes(written))
    refuse(source, [{ path: ["workload"], message: `is ${whyNot(written)}` }]);
  const isWorkload = asked !== undefined && names.includes(asked);
  if (asked !== undefined && !isWorkload && !Object.hasOwn(settings, "workload"))
    throw new UsageError(`--set workload names ${whyNot(asked)}`);
  const chosen = isWorkload ? asked : written;
  return workloads.filter(({ name }) => name === (chosen ?? name));
}

/** Reads and checks a description with its tests and audits. `name` is as on the command line. */
export async function loadSystem(
  name: string | undefined,
  overrides: Overrides = {},
  tools?: AuditTools,
): Promise<System> {
  return systemOf(await readSource(locateSystem(name)), overrides, tools);
}

export async function systemOf(
  source: Source,
  overrides: Overrides = {},
  tools?: AuditTools,
): Promise<System> {
  const description = parseSource(source, systemSchema);
  const members = membersOf(description, overrides.nodes);
  const file = resolve(source.file);
  const here = dirname(file);
  const names = { ...description, members, here, tools };
  refuse(source, descriptionProblems(description, names));
  const { quiet } = description;
  const workloads = await loadWorkloads(source, dirname(source.file), names);
  const { workload: asked, ...otherSettings } = overrides.set ?? {};
  // A system may have a setting of that name too.
  const set = Object.hasOwn(description.settings, "workload") ? overrides.set : otherSettings;
  const values = resolveSettings(description, here, set);
  const roles = resolveRoles(description, here, values.settings, (files, path) =>
    readTemplates(files, path, source, names),
  );
  const hosts = overrides.hosts ?? description.hosts;
  const implied = impliedBackend({
    hasHosts: hosts !== undefined,
    hasImage: roles.some(({ image }) => image),
  });
  if (overrides.hosts && (overrides.backend ?? implied) !== implied)
    throw new UsageError(`--hosts and --backend ${overrides.backend} cannot be used together.`);
  const system: System = {
    ...(Object.fromEntries(keysOf(plainKeys).map((key) => [key, description[key]])) as PlainKeys),
    ignore: [...description.ignore, ...(description.proposed?.accept ? description.proposed.ignore : [])],
    name: description.name ?? basename(here),
    ...{ file, here, tools, roles, members, hosts },
    backend: overrides.hosts ? implied : (overrides.backend ?? description.backend ?? implied),
    ...values,
    setup: description.setup.map((step) => ({
      ...step,
      image: resolveImage(step.image, here, values.settings),
    })),
    workloads,
    chosenWorkloads: chooseWorkloads(source, description, workloads, asked),
    speeds: overrides.speeds ?? description.speeds,

    quietMs: quiet,
    aftermathMs: description.aftermath ?? AFTERMATH_IN_QUIETS * quiet,
    holdMs: description.hold,
    overlapMs: description.overlap,
    gapMs: description.gaps,
    limits: { ...DEFAULT_LIMITS, ...description.timeout },
    ...adjustBank(
      await loadBank(source, dirname(source.file), names, overrides.test ?? []),
      description.bank,
    ),
  };

  refuse(source, systemProblems(system, description));
  return system;
}
