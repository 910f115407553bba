// How a value may be written. The build makes the JSON Schema and the TypeScript types of descriptions from this.
import { z } from "zod";

/** A JSON Schema, with `tsType` wherever TypeScript allows less, or more, than YAML does. */
export type JsonSchema = Record<string, unknown>;

const forms = new WeakMap<object, () => JsonSchema>();

/** For a schema that takes more than its type shows. */
export function writtenAs<T extends z.ZodType>(schema: T, form: () => JsonSchema): T {
  forms.set(schema, form);
  return schema;
}

/** The same schema, which TypeScript users write as this type. */
export function typed<T extends z.ZodType>(tsType: string, schema: T): T {
  return writtenAs(schema.clone(), () => ({ ...formOf(schema), tsType }));
}

function objectForm({ shape, def: { catchall } }: z.ZodObject): JsonSchema {
  const fields = Object.entries<z.ZodType>(shape).map(([key, field]) => {
    const isRequired = !field.safeParse(undefined).success;
    // A key with nothing after it counts as absent.
    const form = isRequired ? formOf(field) : { anyOf: [formOf(field), { type: "null" }] };
    return { key, isRequired, form: { ...form, description: field.description } };
  });
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ key, form }) => [key, form])),
    required: fields.flatMap(({ key, isRequired }) => (isRequired ? key : [])),
    additionalProperties:
      catchall && !(catchall instanceof z.ZodNever) ? formOf(catchall as z.ZodType) : false,
  };
}

/** It lets through a little more than the schema does. */
export function formOf(schema: z.ZodType): JsonSchema {
  const [form, { parent }] = [forms.get(schema), schema._zod];
  if (form) return form();
  // A refinement or a description is a copy of the schema that it was added to.
  if (parent) return formOf(parent as z.ZodType);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault)
    return formOf(schema.unwrap() as z.ZodType);
  if (schema instanceof z.ZodPipe)
    return formOf((schema.in instanceof z.ZodTransform ? schema.out : schema.in) as z.ZodType);
  if (schema instanceof z.ZodObject) return objectForm(schema);
  if (schema instanceof z.ZodArray) return { type: "array", items: formOf(schema.element as z.ZodType) };
  if (schema instanceof z.ZodRecord)
    return { type: "object", additionalProperties: formOf(schema.valueType as z.ZodType) };
  // Such as a function or a RegExp, which only TypeScript can write.
  if (schema instanceof z.ZodCustom) return { not: {} };
  return schema instanceof z.ZodString ? { type: "string" } : {};
}
