// The flags that stand for a run's options. Their names, help and checks all come from the schema of those.

import type { RunOptions } from "../../../generated/specs.js";
import { UsageError } from "../../base/errors.js";
import { keysOf } from "../../base/schema/shapes.js";
import { flagOf } from "../../base/spelling.js";
import { optionKeys, optionsSchema, systemOptionKeys } from "../../run/plan/options.js";
import type { Arguments } from "./command.js";
import { flagsFor } from "./flag-values.js";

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
