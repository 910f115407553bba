// The single values of a schema. Each takes the text that YAML gives as well as a TypeScript value.

import { z } from "zod";
import { DURATION_HINT, MAX_DURATION_MS, parseDuration } from "../duration.js";
import { commandLine } from "../shell-words.js";
import { parseSize, SIZE_HINT } from "../size.js";
import { suggest } from "../spelling.js";
import { complain, SCALAR } from "./shapes.js";
import { typed, writtenAs } from "./written-form.js";

export const text: z.ZodType<string> = writtenAs(
  z.preprocess(
    (value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value),
    z.string().refine((value) => !value.includes("\0"), "must not hold a NUL character."),
  ),
  () => SCALAR,
);

export const scalar: z.ZodType<string> = typed("string | number | boolean", text);

export const words: z.ZodType<string> = text.refine((value) => value.trim() !== "", "must not be empty.");

export function oneOf<const T extends string>(noun: string, values: readonly T[]): z.ZodType<T> {
  const choice = text.transform(
    (value, context) =>
      values.find((known) => known === value) ??
      complain(context, `is "${value}", which is not ${noun}. ${suggest(value, values)}`),
  );
  // The values may be a system's own, which no editor knows.
  return writtenAs(choice, () => (values.length > 0 ? { enum: values } : SCALAR));
}

export function wholeNumber(least: number, most: number): z.ZodType<number> {
  const number = text.transform((value, context) =>
    /^\d+$/.test(value.trim()) && Number(value) >= least && Number(value) <= most
      ? Number(value)
      : complain(context, `must be a whole number from ${least} to ${most}, not "${value}".`),
  );
  return writtenAs(number, () => ({
    type: ["integer", "string"],
    tsType: "number",
    minimum: least,
    maximum: most,
    pattern: "^ *\\d+ *$",
  }));
}

export const flag: z.ZodType<boolean> = writtenAs(
  text.pipe(z.stringbool({ error: "must be true or false." })),
  () => ({ type: ["boolean", "string"], tsType: "boolean" }),
);

/** In milliseconds. */
export const duration: z.ZodType<number> = text.transform((value, context) => {
  const ms =
    parseDuration(value) ?? complain(context, `is "${value}", which is not a duration: ${DURATION_HINT}.`);
  return ms > MAX_DURATION_MS ? complain(context, "must be at most 24d.") : ms;
});

writtenAs(duration, () => ({ type: "string", pattern: "\\d *[A-Za-z]", examples: ["500ms", "10s", "2m"] }));

export const timeLimit: z.ZodType<number> = duration.refine((ms) => ms > 0, "must be more than 0.");

/** In bytes. */
export const size: z.ZodType<number> = text.transform(
  (value, context) =>
    parseSize(value) || complain(context, `is "${value}", which is not a size: ${SIZE_HINT}.`),
);

export const identifier: z.ZodType<string> = z
  .string()
  .regex(/^[A-Za-z][\w-]*$/, "must be a letter, then letters, digits, - or _.");

/** A shell line. A list of words becomes the line that runs exactly those. */
export const command: z.ZodType<string> = writtenAs(
  z.preprocess((value) => {
    const list = z.array(text).safeParse(value);
    return list.success ? commandLine(list.data) : value;
  }, words),
  () => ({ anyOf: [SCALAR, { type: "array", items: SCALAR }] }),
);

/** `tsType` spells `T` for the generated types. */
export function callback<T>(tsType: string): z.ZodType<T> {
  return typed(
    tsType,
    z.custom<T>((value) => typeof value === "function", "must be a function, so it needs a TypeScript file."),
  );
}
