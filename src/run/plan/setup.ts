import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { RunOptions } from "../../../generated/specs.js";
import { isBuild } from "../../backends/backend.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { FORMAT } from "../../journal/events.js";
import { type RunFolder, storedTextOf, writeJson } from "../../journal/run-folder.js";
import type { Secrets } from "../../journal/secrets.js";
import { locateSystem } from "../../system/files/locate.js";
import type { Release } from "../../system/model.js";
import type { Known } from "../../system/schema/pattern.js";
import { WITHHELD } from "../../system/secret-names.js";
import { storableSettings } from "../../system/settings.js";
import type { System } from "../../system/system.js";
import type { Options } from "./options.js";

const setupSchema = z.object({
  options: z.looseObject({
    system: z.string().optional(),
    logBudget: z.number().optional(),
    shrinkBudget: z.number().optional(),
  }),
  system: z.object({ file: z.string(), known: z.array(z.looseObject({})).default([]) }),
});

function withoutValues({ env, image, ...rest }: Pick<Release, "env" | "image">): object {
  const names = (values: object = {}): object =>
    Object.fromEntries(Object.keys(values).map((name) => [name, WITHHELD]));

  return {
    ...rest,
    env: names(env),
    image: isBuild(image) ? { ...image, args: names(image.args), secrets: names(image.secrets) } : image,
  };
}

/** Writes `run.json`. It names variables, settings and hooks, and holds none of their values that may be secret. */
export function writeSetup(folder: RunFolder, options: Options, system: System, secrets: Secrets): void {
  const { onFailure, onEnd, set } = options;
  const roles = system.roles.map(({ upgrade, files, ...role }) => ({
    files: files.map(({ target }) => target),
    ...withoutValues(role),
    upgrade: upgrade && withoutValues(upgrade),
  }));
  const tests = system.tests.map((test) => ({ ...test, steps: test.steps.map(({ name }) => name) }));
  const settings = storableSettings(system.settings, system);
  writeJson(folder.setup, {
    format: FORMAT,
    options: {
      ...options,
      set: storableSettings(set, system),
      onFailure: onFailure && WITHHELD,
      onEnd: onEnd && WITHHELD,
    },
    system: {
      ...secrets.inData({ ...system, roles, tests, settings, setup: system.setup.map(withoutValues) }, true),
      file: system.file,
    },
  });
}

function readSetup({ setup }: RunFolder): z.output<typeof setupSchema> {
  try {
    return setupSchema.parse(JSON.parse(readFileSync(setup, "utf8").trim()));
  } catch (error) {
    const why = error instanceof z.ZodError ? "it lacks the options or the system" : messageOf(error);
    throw new UsageError(`cannot read ${setup}: ${why}`);
  }
}

function leadsTo(name: string | undefined, file: string): boolean {
  try {
    return resolve(locateSystem(name)) === file;
  } catch {
    return false;
  }
}

/** The options in a run's `run.json`, as they would be given from the present folder, but for the limit. */
export function storedOptions(folder: RunFolder): RunOptions {
  const { options, system } = readSetup(folder);
  return {
    ...options,
    system: existsSync(system.file) && !leadsTo(options.system, system.file) ? system.file : options.system,
    iterations: undefined,
    duration: undefined,
    logBudget: options.logBudget ? `${options.logBudget}B` : undefined,
    shrinkBudget: options.shrinkBudget ? `${options.shrinkBudget}ms` : undefined,
  };
}

/** The entries under `known` that the description did not have at the time of the run, whatever their reasons say. */
export function knownSince(folder: RunFolder, { known }: System): Known[] {
  const stored = readSetup(folder).system.known;
  const isSame = (old: object, entry: Known): boolean =>
    isDeepStrictEqual({ ...old, reason: entry.reason }, JSON.parse(storedTextOf(entry)));
  return known.filter((entry) => !stored.some((old) => isSame(old, entry)));
}

/** Those of them that say which cluster the run had, and which bank. */
export function storedCluster(folder: RunFolder, changes?: RunOptions["set"]): RunOptions {
  const { system, nodes, backend, hosts, speeds, set, test, seed, logBudget } = storedOptions(folder);
  return { system, nodes, backend, hosts, speeds, set: { ...set, ...changes }, test, seed, logBudget };
}
