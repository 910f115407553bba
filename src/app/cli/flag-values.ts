import type { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { plainMessage } from "../../base/schema/source.js";
import { wholeNumber } from "../../base/schema/values.js";
import { formOf } from "../../base/schema/written-form.js";
import { flagOf } from "../../base/spelling.js";
import { type Arguments, type Command, repeatedFlag, valueFlag } from "./command.js";

export const ordinal: z.ZodType<number> = wholeNumber(1, 1_000_000_000);

/** Nothing, if the flag is not given. */
export function valueOfFlag<T>(args: Arguments, flag: string, schema: z.ZodType<T>): T | undefined {
  const { data, error } = schema.optional().safeParse(args[flag], { error: plainMessage });
  if (error) throw new UsageError(`--${flag} ${error.issues[0]?.message}`);
  return data;
}

export function flagsFor(shape: Readonly<Record<string, z.ZodType>>): Command["flags"] {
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
