// How a value may be written in YAML, for the schemas that take more than their types show.
import type { z } from "zod";

export type JsonSchema = Record<string, unknown>;

/** `of` gives the form of another schema. */
type Form = (of: (inner: z.ZodType) => JsonSchema) => JsonSchema;

const forms = new WeakMap<object, Form>();

export function writtenAs<T extends z.ZodType>(schema: T, form: Form): T {
  forms.set(schema, form);
  return schema;
}

export function formOf(schema: object): Form | undefined {
  return forms.get(schema);
}
