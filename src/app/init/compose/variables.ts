// Finds where the values of variables have gone in a project, by having Compose resolve it again with marks in their place.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isSecretName } from "../../../system/secret-names.js";
import { readVariables } from "../../../system/settings.js";
import type { ComposeConfig } from "./compose-config.js";
import type { References, Variable } from "./references.js";
import type { Resolved, Service } from "./service-schema.js";
import { projectSchema } from "./service-schema.js";

/** An included project has a `.env` of its own, which is looked for this far down. */
const MAX_DEPTH = 3;
/** Compose itself needs these as they are. */
const OF_COMPOSE = /^(?:COMPOSE_|DOCKER_|PATH$|_$)/;

interface Search {
  readonly config: ComposeConfig;
  readonly references: References;
  /** The project's. */
  readonly folder: string;
  /** Nothing, if Compose would not say. */
  envFilesOf(service: string): readonly string[] | undefined;
}

/** The texts of a service that reach its programs, and may hold a secret. */
function passedOn({ command, entrypoint, environment, healthcheck, build }: Service): unknown[] {
  return [
    command,
    entrypoint,
    healthcheck?.test,
    Object.values(environment ?? {}),
    Object.values(build?.args ?? {}),
  ];
}

/** The `.env` and YAML files that may belong to a project. */
function filesBelow(folder: string, depth = MAX_DEPTH): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .sort((a, b) => Number(a.isDirectory()) - Number(b.isDirectory()))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (!entry.isDirectory()) return /^\.env$|\.ya?ml$/.test(entry.name) ? path : [];
        return depth > 0 && !/^\.|^node_modules$/.test(entry.name) ? filesBelow(path, depth - 1) : [];
      });
  } catch {
    // A container's data folder is often closed to the user.
    return [];
  }
}

/** Whether a value stands in one of these YAML files, so that it has not come from an `env_file`. */
function isWrittenIn(files: readonly string[], value: string): boolean {
  const forms = [value, value.replaceAll("$", "$$$$")];
  return files.some(
    (file) =>
      /\.ya?ml$/.test(file) &&
      existsSync(file) &&
      forms.some((form) => readFileSync(file, "utf8").includes(form)),
  );
}

function variablesOf(file: string): Variable[] {
  try {
    return [...readVariables(file, dirname(file))].map(([name, value]) => ({ name, value, file }));
  } catch {
    // Compose would have refused it, if it were the project's.
    return [];
  }
}

/** The variables whose values may be in these texts, each from the first place that Compose looks. */
function candidates(texts: string, folder: string, nearby: readonly string[]): Variable[] {
  const ofShell = Object.entries(process.env).map(([name, value = ""]): Variable => ({ name, value }));
  const files = [
    ...(process.env.COMPOSE_ENV_FILES?.split(",").map((file) => resolve(file)) ?? []).reverse(),
    ...nearby.filter((file) => basename(file) === ".env"),
    join(dirname(folder), ".env"),
  ];
  const all = [...ofShell, ...files.filter(existsSync).flatMap(variablesOf)];
  // Splitting a command into words may take the value's spaces and quotes away.
  const isSeen = ({ value }: Variable): boolean =>
    value !== "" && value.split(/\W+/).every((part) => texts.includes(part));
  const seen = all.filter((variable) => !OF_COMPOSE.test(variable.name) && isSeen(variable));
  return seen.filter((variable, at) => seen.findIndex(({ name }) => name === variable.name) === at);
}

/** Compose refuses a mark where it needs a number or a path, so such variables are found by halving, and keep their values. */
function resolveMarked(
  variables: readonly Variable[],
  { config, references }: Search,
): Resolved["services"] | undefined {
  let [env, services]: [Record<string, string>, Resolved["services"] | undefined] = [{}, undefined];
  const add = (some: readonly Variable[]): void => {
    const tried = { ...env, ...Object.fromEntries(some.map((one) => [one.name, references.markOf(one)])) };
    const { data } = projectSchema.safeParse(config({ env: tried }).data);
    if (data) [env, services] = [tried, data.services];
    else if (some.length > 1)
      for (const half of [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]) add(half);
  };
  if (variables.length > 0) add(variables);
  return services;
}

export function markVariables(services: Resolved["services"], search: Search): Map<string, Service> {
  const { references, envFilesOf, folder } = search;
  const nearby = filesBelow(folder);
  const variables = candidates(Object.values(services).map(passedOn).flat(2).join("\n"), folder, nearby);
  const all = resolveMarked(variables, search) ?? {};
  const pick = <T extends string | string[] | null | undefined>(real: T, marked: T | undefined): T =>
    real && marked && !isDeepStrictEqual(real, marked) ? references.choose(real, marked) : real;
  const markService = (name: string, real: Service, marked: Service = {}): Service => {
    const files = envFilesOf(name);

    const ofFiles = (files ?? []).filter(existsSync).flatMap(variablesOf);
    const environment = Object.entries(real.environment ?? {}).map(([key, value]) => {
      const file = ofFiles.findLast((one) => one.name === key)?.file;
      const picked = pick(value, marked.environment?.[key]);
      if (value && file && references.isGivenBy({ name: key, value, file }))
        return [key, references.markOf({ name: key, value, file })];
      const isUntraced =
        value && picked === value && files?.length !== 0 && isSecretName(key) && !isWrittenIn(nearby, value);
      return [
        key,
        isUntraced
          ? references.markOf({ name: key, value, file: file ?? files?.findLast(existsSync) })
          : picked,
      ];
    });
    const args = Object.entries(real.build?.args ?? {}).map(([key, value]) => [
      key,
      pick(value, marked.build?.args?.[key]),
    ]);
    return {
      ...{ ...real, environment: Object.fromEntries(environment) },
      command: pick(real.command, marked.command),
      entrypoint: pick(real.entrypoint, marked.entrypoint),
      healthcheck: { ...real.healthcheck, test: pick(real.healthcheck?.test, marked.healthcheck?.test) },
      build: real.build && { ...real.build, args: Object.fromEntries(args) },
    };
  };
  return new Map(Object.entries(services).map(([name, real]) => [name, markService(name, real, all[name])]));
}
