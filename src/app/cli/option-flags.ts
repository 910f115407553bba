// The flags that stand for a run's options. Their names, help and checks all come from the schema of those.
import type { z } from "zod";
import type { RunOptions } from "../../../generated/specs.js";
import { UsageError } from "../../base/errors.js";
import { keysOf } from "../../base/schema/parts.js";
import { formOf } from "../../base/schema/written-form.js";
import { flagOf, optionKeys, optionsSchema, systemOptionKeys } from "../../run/plan/options.js";
import type { Arguments, Command } from "./command.js";
import { repeatedFlag, valueFlag } from "./command.js";

function flagsFor(shape: Readonly<Record<string, z.ZodType>>): Command["flags"] {
  const flags = Object.entries(shape).map(([key, schema]) => {
    const [{ tsType, type, anyOf }, help] = [formOf(schema), schema.description ?? ""];
    const flag =
      tsType === "boolean"
        ? { type: "boolean", describe: help }
        : anyOf || type === "object"
          ? repeatedFlag(help)
          : valueFlag(help);
    return [flagOf(key).slice("--".length), flag];
  });
  return Object.fromEntries(flags);
}

export const RUN_FLAGS = flagsFor(optionKeys);
export const SYSTEM_FLAGS = flagsFor(systemOptionKeys);

/** The options that these arguments give, still to be checked. */
export function optionsIn(args: Arguments): RunOptions {
  const pairs = ((args.set ?? []) as readonly string[]).map((pair) => {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw new UsageError(`--set ${pair}: write it as KEY=VALUE.`);
    return [key, value];
  });
  const given = keysOf(optionsSchema.shape).map((key) => [key, args[flagOf(key).slice("--".length)]]);
  return {
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    set: Object.fromEntries(pairs),
  };
}
