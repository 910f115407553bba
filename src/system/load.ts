import { basename, dirname, resolve } from "node:path";
import type { BackendName, Image } from "../cluster/backend.js";
import { UsageError } from "../errors.js";
import { DEFAULT_OH_DARN } from "../log/oh-darn.js";
import { suggest } from "../spelling.js";
import { loadBank, readSource } from "./bank.js";
import { descriptionProblems, systemProblems } from "./cross-checks.js";
import { DEFAULT_LIMITS } from "./limits.js";
import { locateSystem } from "./locate.js";
import type { System } from "./model.js";
import { parseSource, refuse } from "./source.js";
import type { Description } from "./system-schema.js";
import { systemSchema } from "./system-schema.js";

const ONLY_ROLE = "node";

/** What the command line can change in a description. */
export interface Overrides {
  readonly nodes?: number;
  readonly backend?: BackendName;
  readonly set?: Readonly<Record<string, string>>;
}

function resolveSettings({ settings }: Description, set: Overrides["set"] = {}): Record<string, string> {
  for (const [key, value] of Object.entries(set)) {
    if (!Object.hasOwn(settings, key)) {
      throw new UsageError(
        `--set ${key}: the system has no such setting. ${suggest(key, Object.keys(settings))}`,
      );
    }
    const values = settings[key]?.values;
    if (values && !values.includes(value) && value !== settings[key]?.default) {
      throw new UsageError(`--set ${key}: "${value}" is not one of its values. ${suggest(value, values)}`);
    }
  }
  return {
    ...Object.fromEntries(Object.entries(settings).map(([key, setting]) => [key, setting.default])),
    ...set,
  };
}

function resolveImage({ image }: Description, here: string): Image | undefined {
  if (typeof image !== "object") return image;
  const dockerfile = resolve(here, image.dockerfile);
  return { dockerfile, context: image.context ? resolve(here, image.context) : dirname(dockerfile) };
}

/** Reads and checks a description with its tests and audits. `name` is as on the command line. */
export async function loadSystem(name: string | undefined, overrides: Overrides = {}): Promise<System> {
  const source = await readSource(locateSystem(name));
  const description = parseSource(source, systemSchema);
  refuse(source, descriptionProblems(description));
  const { start, env, logFiles, signals, ports, lists, facts, quorum, probes, ignore, chatter } = description;
  const file = resolve(source.file);
  const here = dirname(file);
  const system: System = {
    name: description.name ?? basename(here),
    file,
    here,
    backend: overrides.backend ?? description.backend ?? (description.image ? "docker" : "local"),
    roles: [{ name: ONLY_ROLE, image: resolveImage(description, here), start, env, logFiles, signals }],
    members: Array.from({ length: overrides.nodes ?? description.nodes }, (_, at) => ({
      name: `n${at + 1}`,
      index: at + 1,
      role: ONLY_ROLE,
    })),
    ...{ ports, lists, facts, quorum, probes, ignore, chatter },
    settings: resolveSettings(description, overrides.set),
    ohDarn: description.ohDarn ?? DEFAULT_OH_DARN,
    quietMs: description.quiet,
    limits: { ...DEFAULT_LIMITS, ...description.timeout },
    ...(await loadBank(source, dirname(source.file), description)),
  };
  refuse(source, systemProblems(system));
  return system;
}
