import { readdirSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../../../base/errors.js";
import { variableValue } from "../../../system/settings.js";
import type { ComposeConfig } from "./compose-config.js";
import { composeConfig } from "./compose-config.js";
import { References } from "./references.js";
import type { Resolved, Service } from "./service-schema.js";
import { projectSchema } from "./service-schema.js";
import { VariableSources } from "./variable-sources.js";
import { VariableTracer } from "./variables.js";

const envFiles = z.array(z.union([z.string(), z.object({ path: z.string() }).transform(({ path }) => path)]));
const listingSchema = z.object({
  services: z.record(z.string(), z.looseObject({ env_file: envFiles.optional() })),
});

export interface Project extends Omit<Resolved, "services"> {
  /** With the values that Compose gives them. */
  readonly services: ReadonlyMap<string, Service>;
  /** The same, with the marks of `references` in place of the values of variables. */
  readonly marked: ReadonlyMap<string, Service>;
  readonly sources: VariableSources;
  readonly references: References;
  readonly notes: Set<string>;
}

type Listing = z.output<typeof listingSchema>;

/** The project with its `env_file`s still named. The first flag fails on some projects, and only some versions heed the second. */
function listServices(config: ComposeConfig): Listing | undefined {
  const list = (flag: string): Listing | undefined =>
    listingSchema.safeParse(config({ flags: [flag], env: { COMPOSE_PROFILES: "*" } }).data).data;
  const filesIn = (listing?: Listing): string[] =>
    Object.values(listing?.services ?? {}).flatMap(({ env_file = [] }) => env_file);
  const written = list("--no-interpolate");
  if (written && !filesIn(written).some((path) => path.includes("$"))) return written;
  const resolved = list("--no-env-resolution");
  if (!resolved || filesIn(resolved).length === 0) return written;
  const services = Object.entries(resolved.services).map(([name, { env_file }]) => [
    name,
    { ...written?.services[name], env_file },
  ]);
  return { services: Object.fromEntries(services) };
}

/** `here` is the description's folder. */
export function readProject(files: readonly string[], here: string, cwd: string): Project {
  const config = composeConfig(files, cwd);
  const resolution = config();
  if ("error" in resolution) throw new UsageError(`Compose cannot read the project: ${resolution.error}`);
  const parsed = projectSchema.safeParse(resolution.data);
  if (!parsed.success)
    throw new UsageError(
      `Compose printed the project in a form that init does not know:\n${z.prettifyError(parsed.error)}`,
    );
  const notes = new Set(resolution.warnings.map((warning) => `Compose warns: ${warning}`));
  const references = new References(here, notes);
  const { services } = parsed.data;
  const listing = listServices(config);
  for (const name of Object.keys(listing?.services ?? {}))
    if (!Object.hasOwn(services, name))
      notes.add(`${name}: left out, as its profile is not in COMPOSE_PROFILES.`);
  const [first = "."] =
    files.length > 0
      ? files
      : (process.env.COMPOSE_FILE?.split(process.env.COMPOSE_PATH_SEPARATOR ?? delimiter) ?? []);
  const sources = new VariableSources(resolve(cwd, dirname(first)), listing);
  const unset = resolution.warnings.flatMap(
    (warning) => /"(\w+)" variable is not set/.exec(warning)?.[1] ?? [],
  );
  const tracer = new VariableTracer(services, config, unset, sources, references);
  const marked = Object.entries(services).map(([name, service]) => {
    const listed = listing?.services[name];
    return [name, tracer.mark(name, service, listed && (listed.env_file ?? []))] as const;
  });
  return {
    ...parsed.data,
    services: new Map(Object.entries(services)),
    marked: new Map(marked),
    sources,
    references,
    notes,
  };
}

/** Whether Compose would find a project in the working folder by itself. */
export function hasComposeProject(): boolean {
  const isNamed = readdirSync(".").some((name) => /^(?:docker-)?compose\.ya?ml$/.test(name));
  return isNamed || Boolean(variableValue({ variable: "COMPOSE_FILE", file: ".env" }, "."));
}
