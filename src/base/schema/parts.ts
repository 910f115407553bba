// Building blocks for the schemas. Each takes the text that YAML gives as well as a TypeScript value.

import { z } from "zod";
import { DURATION_HINT, MAX_DURATION_MS, parseDuration } from "../duration.js";
import { commandLine } from "../shell-words.js";
import { parseSize, SIZE_HINT } from "../size.js";
import { suggest } from "../spelling.js";
import { plainMessage } from "./source.js";
import { formOf, typed, writtenAs } from "./written-form.js";

const SCALAR = { type: ["string", "number", "boolean"], tsType: "string" };

export function complain(context: z.RefinementCtx, message: string, path: PropertyKey[] = []): never {
  context.addIssue({ code: "custom", message, path });
  return z.NEVER;
}

/** An object that refuses unknown keys, with a suggestion. `noun` is what a key is, such as "a signal". */
export function keys<Shape extends z.ZodRawShape>(
  noun: string,
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => `is not ${noun}. ${suggest(key, Object.keys(shape))}`).join("\n")
        : undefined,
  });
}

/** The same optional value under each of these keys, with the help for each. */
export function each<Name extends string, T extends z.ZodType>(
  help: Readonly<Record<Name, string>>,
  value: T,
): Record<Name, z.ZodOptional<T>> {
  const entries = Object.entries<string>(help).map(([name, says]) => [name, value.optional().describe(says)]);
  return Object.fromEntries(entries);
}

export function keysOf<Name extends string>(table: Readonly<Record<Name, unknown>>): Name[] {
  return Object.keys(table) as Name[];
}

export function isMap(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof RegExp);
}

/** Lets a bare value stand for the object that has it under `key`. */
export function shorthand<T>(key: string, schema: z.ZodType<T>): z.ZodType<T> {
  const both = z.preprocess(
    (value) => (value === undefined || isMap(value) ? value : { [key]: value }),
    schema,
  );
  return writtenAs(both, () => {
    const whole = formOf(schema);
    return { anyOf: [Reflect.get(whole.properties ?? {}, key) ?? SCALAR, whole] };
  });
}

/** A list, for which a single item may stand. */
export function oneOrList<T>(item: z.ZodType<T>, isListInTypeScript = false): z.ZodType<T[]> {
  const list = z.array(item);
  return writtenAs(
    z.preprocess((value) => (value === undefined || Array.isArray(value) ? value : [value]), list),
    () => ({ anyOf: [formOf(list), { ...formOf(item), ...(isListInTypeScript && { tsType: "never" }) }] }),
  );
}

/** The same, but its TypeScript type is always a list. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return oneOrList(item, true);
}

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

/** Parses with the schema that the value's form calls for, whose errors are clearer than a union's. */
export function either<A, B>(
  isFirst: (value: unknown) => boolean,
  first: z.ZodType<A>,
  second: z.ZodType<B>,
): z.ZodType<A | B> {
  const chosen = z.unknown().transform((value, context) => {
    const result = (isFirst(value) ? first : second).safeParse(value, { error: plainMessage });
    if (result.success) return result.data;
    for (const issue of result.error.issues)
      context.issues.push({ ...issue, input: value } as z.core.$ZodRawIssue);
    return z.NEVER;
  });
  return writtenAs(chosen, () => ({ anyOf: [formOf(first), formOf(second)] }));
}

/** The same keys, each left absent unless it is written. */
export function withoutDefaults<Shape extends Record<string, z.ZodType>>(
  shape: Shape,
): { [Key in keyof Shape]: z.ZodOptional<z.ZodType<z.output<Shape[Key]>>> } {
  const entries = Object.entries(shape).map(([key, field]) => [
    key,
    field instanceof z.ZodDefault ? z.optional(field.unwrap()).describe(field.description ?? "") : field,
  ]);
  return Object.fromEntries(entries);
}
