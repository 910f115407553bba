// The values of a description's settings, from the command line, from variables, and by default.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../base/errors.js";
import { suggest } from "../base/spelling.js";
import { parseEnvFile } from "./files/env-file.js";
import { readText } from "./files/yaml-source.js";
import type { Description } from "./schema/system.js";
import { isSecretName, isTrivial, WITHHELD } from "./secret-names.js";
import type { System } from "./system.js";

type Given = Readonly<Record<string, string>>;

function ofShell(name: string): string | undefined {
  return Object.hasOwn(process.env, name) ? process.env[name] : undefined;
}

/** The variables of a file, which may refer to the shell's and to those of the `.env` in `here`. */
export function readVariables(file: string, here: string): Map<string, string> {
  const read = (path: string, variables: typeof ofShell): Map<string, string> =>
    parseEnvFile(path, statSync(path, { throwIfNoEntry: false })?.isFile() ? readText(path) : "", variables);
  const shared = read(resolve(here, ".env"), ofShell);
  return read(resolve(here, file), (key) => ofShell(key) ?? shared.get(key));
}

/** From the calling shell if that has it and has a say, and else from the file. */
export function variableValue(
  { variable, file, shell = true }: { variable: string; file?: string; shell?: boolean },
  here: string,
): string | undefined {
  return (
    (shell ? ofShell(variable) : undefined) ??
    (file === undefined ? undefined : readVariables(file, here).get(variable))
  );
}

function checkGiven({ settings }: Description, key: string, value: string): void {
  if (!Object.hasOwn(settings, key))
    throw new UsageError(
      `--set ${key}: the system has no such setting. ${suggest(key, Object.keys(settings))}`,
    );
  if (value === WITHHELD)
    throw new UsageError(
      `the run had a value for ${key}, which its folder does not hold. Supply it with --set ${key}=VALUE.`,
    );
  const values = settings[key]?.values;
  if (values && !values.includes(value) && value !== settings[key]?.default)
    throw new UsageError(`--set ${key}: "${value}" is not one of its values. ${suggest(value, values)}`);
}

export function resolveSettings(
  description: Description,
  here: string,
  set: Given = {},
): Pick<System, "settings" | "withheld" | "settingVariables" | "fuzzed"> {
  for (const [key, value] of Object.entries(set)) checkGiven(description, key, value);
  const resolved = Object.entries(description.settings).map(([key, setting]) => {
    const { variable, file, shell, values, draw } = setting;
    const isSet = Object.hasOwn(set, key);
    const value = isSet
      ? set[key]
      : ((variable && variableValue({ variable, file, shell }, here)) ?? setting.default);
    if (value === undefined)
      throw new UsageError(
        `the setting ${key} needs the variable ${variable}. Set it in ${[shell && "the shell", file].filter(Boolean).join(" or in ")}, or use --set ${key}=VALUE.`,
      );
    const isWithheld = !values && (isSecretName(key) || (value !== setting.default && !isTrivial(value)));
    // A setting that the command line gives is not drawn.
    return {
      key,
      value,
      variable,
      isWithheld,
      fuzzed: draw && values && !isSet ? { values, draw } : undefined,
    };
  });
  return {
    settings: Object.fromEntries(resolved.map(({ key, value }) => [key, value])),
    withheld: resolved.flatMap(({ key, isWithheld }) => (isWithheld ? key : [])),
    settingVariables: Object.fromEntries(
      resolved.flatMap(({ key, variable }) => (variable ? [[key, variable]] : [])),
    ),
    fuzzed: Object.fromEntries(resolved.flatMap(({ key, fuzzed }) => (fuzzed ? [[key, fuzzed]] : []))),
  };
}

/** These settings as a run's folder may hold them. */
export function storableSettings(
  settings: Given,
  { withheld }: Pick<System, "withheld">,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [key, withheld.includes(key) ? WITHHELD : value]),
  );
}
