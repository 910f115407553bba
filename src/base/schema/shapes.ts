// Building blocks for the maps, lists and alternatives of a schema.
import { z } from "zod";
import { suggest } from "../spelling.js";
import { plainMessage } from "./source.js";
import { formOf, writtenAs } from "./written-form.js";

export const SCALAR = { type: ["string", "number", "boolean"], tsType: "string" };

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
