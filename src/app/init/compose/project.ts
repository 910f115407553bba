// Reads Compose files as Compose does: each interpolated, its `extends` followed, and then all merged.

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { isMap } from "../../../base/schema/shapes.js";
import { type Path, parseSource, refuse, type Source } from "../../../base/schema/source.js";
import { words } from "../../../base/schema/values.js";
import { suggest } from "../../../base/spelling.js";
import { type EnvReading, parseEnvFile } from "../../../system/files/env-file.js";
import { BadValue, interpolate } from "../../../system/files/interpolation.js";
import { parseYaml, readText } from "../../../system/files/yaml-source.js";
import { References } from "./references.js";
import { type Service, serviceSchema } from "./service-schema.js";

const DEFAULT_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
const MAX_DEPTH = 64;
/** Lists that a later file replaces. It adds to all others. */
const REPLACED = ["command", "entrypoint", "test"];
const TOP_KEYS = /^(?:version|name|services|networks|volumes|configs|secrets|x-.*)$/;

/** The keys of a service whose texts reach its programs, and may hold a secret. */
const PASSED_ON = /^services\.[^\0]+\.(?:environment|command|entrypoint|healthcheck\.test)(?:\.|$)/;

interface Reading extends EnvReading {
  /** Like `variables`, but what it gives may only stand for the value. With `isLine`, that is split into words. */
  refer(name: string, isLine?: boolean): string | undefined;
}

export interface Project extends Reading {
  readonly references: References;
  readonly services: ReadonlyMap<string, Service>;
  /** The file of each config and secret that has one, as `configs.NAME` or `secrets.NAME`. */
  readonly files: ReadonlyMap<string, string>;
  /** It grows as variables are found to be unset. */
  readonly notes: Set<string>;
  /** Throws, with the place of a service's key. */
  refuse(service: string, key: string, message: string): never;
}

/** What Compose reads in a folder when it is given no file. */
export function composeFilesIn(folder: string): string[] {
  const main = DEFAULT_FILES.map((name) => join(folder, name)).find((file) => existsSync(file));
  const overrides = ["yaml", "yml"].map((ending) => main?.replace(/\w+$/, `override.${ending}`) ?? "");
  return main ? [main, ...overrides.filter((file) => existsSync(file)).slice(0, 1)] : [];
}

function merged<T>(base: T, over: T, key = ""): T {
  if (Array.isArray(base) && Array.isArray(over))
    return (REPLACED.includes(key) ? over : [...base, ...over]) as T;
  if (key === "environment") return { ...base, ...over };
  if (!isMap(base) || !isMap(over)) return over ?? base;
  const keys = new Set([...Object.keys(base), ...Object.keys(over)]);
  return Object.fromEntries(
    [...keys].map((one) => [one, merged(Reflect.get(base, one), Reflect.get(over, one), one)]),
  ) as T;
}

function interpolated(source: Source, { variables, refer, onUnset }: Reading): Source {
  const walk = (value: unknown, path: Path): unknown => {
    if (path.length > MAX_DEPTH)
      refuse(source, [{ path: path.slice(0, 3), message: `is nested more than ${MAX_DEPTH} deep.` }]);
    if (Array.isArray(value)) return value.map((item, at) => walk(item, [...path, at]));
    if (isMap(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, walk(item, [...path, key])]),
      );
    try {
      const isLine = path.length === 3;
      const lookUp = PASSED_ON.test(path.join(".")) ? (name: string) => refer(name, isLine) : variables;
      return typeof value === "string" ? interpolate(value, lookUp, onUnset) : value;
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      return refuse(source, [{ path, message: error.message }]);
    }
  };
  return { ...source, data: walk(source.data, []) };
}

function readFile(file: string, reading: Reading, notes: Set<string>) {
  const text = readText(file);
  const source = interpolated(parseYaml(file, Buffer.from(text), { keepsEmptyKeys: true }), reading);
  const folder = dirname(resolve(file));
  const stored = z
    .looseObject({ file: words.transform((path) => resolve(folder, path)).nullish() })
    .nullable();
  const content = parseSource(
    source,
    z.looseObject({
      services: z.record(
        z.string().regex(/^[\w.-]+$/, "is not a name for a service."),
        serviceSchema(folder),
      ),
      configs: z.record(z.string(), stored).nullish(),
      secrets: z.record(z.string(), stored).nullish(),
    }),
  );
  for (const key of Object.keys(content).filter((one) => !TOP_KEYS.test(one)))
    notes.add(`${file}: not carried over: ${key}`);
  if (/\s!(?:reset|override)\b/.test(text))
    notes.add(`${file}: not carried over: the tags !reset and !override`);
  return { source, ...content };
}

export function readProject(files: readonly string[], here: string): Project {
  const [notes, environment] = [new Set<string>(), process.env];
  const references = new References(here, notes);
  const folder = dirname(files[0] ?? "");
  const onUnset = (name: string): void => void notes.add(`the variable ${name} is not set, so it is empty.`);
  const ofShell = (name: string): string | undefined =>
    Object.hasOwn(environment, name) ? environment[name] : undefined;
  const dotEnv = join(folder, ".env");
  const own = parseEnvFile(dotEnv, existsSync(dotEnv) ? readText(dotEnv) : "", {
    variables: ofShell,
    onUnset,
  });
  const variables = (name: string): string | undefined =>
    ofShell(name) ??
    own.get(name) ??
    (name === "COMPOSE_PROJECT_NAME" ? basename(resolve(folder)).toLowerCase() : undefined);
  const refer = (name: string, isLine = false): string | undefined => {
    const value = ofShell(name) ?? own.get(name);
    if (value === undefined) return variables(name);
    return references.to(
      name,
      value,
      ofShell(name) === undefined ? resolve(dotEnv) : undefined,
      isLine && /\s/.test(value),
    );
  };
  const reading = { variables, refer, onUnset };
  const known = new Map<string, ReturnType<typeof readFile>>();
  const read = (file: string): ReturnType<typeof readFile> => {
    const content = known.get(resolve(file)) ?? readFile(file, reading, notes);
    known.set(resolve(file), content);
    return content;
  };
  const extended = (file: string, name: string, chain: readonly string[]): Service => {
    const { source, services } = read(file);
    const { extends: base, ...service } = services[name] as Service;
    if (!base) return service;
    const [baseFile, here] = [base.file ?? file, [...chain, `${resolve(file)} ${name}`]];
    const fail = (message: string): void =>
      refuse(source, [{ path: ["services", name, "extends"], message }]);
    if (!existsSync(baseFile)) fail(`names a file that does not exist: ${baseFile}`);
    const names = Object.keys(read(baseFile).services);
    if (!names.includes(base.service))
      fail(`names "${base.service}", which is not a service. ${suggest(base.service, names)}`);
    if (here.includes(`${resolve(baseFile)} ${base.service}`)) fail("leads back to itself.");
    if (here.length > MAX_DEPTH) fail(`goes through more than ${MAX_DEPTH} services.`);
    return merged(extended(baseFile, base.service, here), service);
  };
  const [services, stored] = [new Map<string, Service>(), new Map<string, string>()];
  for (const file of files) {
    const content = read(file);
    for (const name of Object.keys(content.services))
      services.set(name, merged(services.get(name) ?? {}, extended(file, name, [])));
    for (const kind of ["configs", "secrets"] as const)
      for (const [name, one] of Object.entries(content[kind] ?? {}))
        if (one?.file) stored.set(`${kind}.${name}`, one.file);
  }
  return {
    ...{ ...reading, services, files: stored, notes, references },
    refuse(service, key, message) {
      const file =
        files.findLast((one) => read(one).services[service]?.[key]) ??
        files.find((one) => read(one).services[service]);
      refuse(read(file ?? files[0] ?? "").source, [
        { path: ["services", service, key].filter(Boolean), message },
      ]);
      throw new Error(message);
    },
  };
}
