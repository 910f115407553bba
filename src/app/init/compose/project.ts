import { existsSync, readdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../../../base/errors.js";
import { variableValue } from "../../../system/settings.js";
import type { ComposeConfig } from "./compose-config.js";
import { composeConfig } from "./compose-config.js";
import { References } from "./references.js";
import type { Resolved, Service } from "./service-schema.js";
import { projectSchema } from "./service-schema.js";
import { markVariables } from "./variables.js";

const envFiles = z.array(z.union([z.string(), z.object({ path: z.string() }).transform(({ path }) => path)]));
const listingSchema = z.object({
  services: z.record(z.string(), z.object({ env_file: envFiles.optional() })),
});

export interface Project extends Omit<Resolved, "services"> {
  /** With the values that Compose gives them. */
  readonly services: ReadonlyMap<string, Service>;
  /** The same, with the marks of `references` in place of the values of variables. */
  readonly marked: ReadonlyMap<string, Service>;
  readonly references: References;
  readonly notes: Set<string>;
}

/** The `env_file`s of each service. Only some versions of Compose heed the first flag, and the second fails on some projects. */
function listServices(config: ComposeConfig): Record<string, { env_file?: string[] }> | undefined {
  const listings = ["--no-interpolate", "--no-env-resolution"].flatMap(
    (flag) =>
      listingSchema.safeParse(config({ flags: [flag], env: { COMPOSE_PROFILES: "*" } }).data).data ?? [],
  );
  const count = ({ services }: z.output<typeof listingSchema>): number =>
    Object.values(services).flatMap(({ env_file = [] }) => env_file.filter(existsSync)).length;
  return listings.sort((a, b) => count(b) - count(a))[0]?.services;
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
  for (const name of Object.keys(listing ?? {}))
    if (!Object.hasOwn(services, name))
      notes.add(`${name}: left out, as its profile is not in COMPOSE_PROFILES.`);
  const folder = resolve(cwd, dirname(files[0] ?? "."));
  const marked = markVariables(services, {
    config,
    references,
    folder,
    envFilesOf: (name) => listing?.[name] && (listing[name].env_file ?? []),
  });
  return { ...parsed.data, services: new Map(Object.entries(services)), marked, references, notes };
}

/** Whether Compose would find a project in the working folder by itself. */
export function hasComposeProject(): boolean {
  const isNamed = readdirSync(".").some((name) => /^(?:docker-)?compose\.ya?ml$/.test(name));
  return isNamed || Boolean(variableValue("COMPOSE_FILE", ".env", "."));
}
