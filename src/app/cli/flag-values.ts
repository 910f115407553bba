import type { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { wholeNumber } from "../../base/schema/parts.js";
import { plainMessage } from "../../base/schema/source.js";
import type { Arguments } from "./command.js";

export const ordinal: z.ZodType<number> = wholeNumber(1, 1_000_000_000);

/** Nothing, if the flag is not given. */
export function valueOfFlag<T>(args: Arguments, flag: string, schema: z.ZodType<T>): T | undefined {
  const { data, error } = schema.optional().safeParse(args[flag], { error: plainMessage });
  if (error) throw new UsageError(`--${flag} ${error.issues[0]?.message}`);
  return data;
}
