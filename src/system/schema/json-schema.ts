// The JSON Schema of a description, made from the very schemas that load one. It lets through a little more.
import { z } from "zod";
import { listOf } from "../../base/schema/parts.js";
import type { JsonSchema } from "../../base/schema/written-form.js";
import { formOf } from "../../base/schema/written-form.js";
import { auditSchema } from "./audit.js";
import { systemSchema } from "./system.js";
import { testSchema } from "./test.js";
import { workloadSchema } from "./workload.js";

const NO_NAMES = { ports: [], lists: {}, settings: {}, facts: {}, members: [] };

/** What an editor is to say of a key, given the keys that stand beside it. */
export type Glossary = (key: string, siblings: readonly string[]) => string | undefined;

function objectOf(
  { shape }: z.ZodObject,
  of: (inner: z.ZodType) => JsonSchema,
  glossary: Glossary,
): JsonSchema {
  const names = Object.keys(shape);
  const fields = Object.entries<z.ZodType>(shape).map(([key, field]) => {
    const isRequired = !field.safeParse(undefined).success;
    // A key with nothing after it counts as absent.
    const form = isRequired ? of(field) : { anyOf: [of(field), { type: "null" }] };
    return { key, isRequired, form: { description: glossary(key, names), ...form } };
  });
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ key, form }) => [key, form])),
    required: fields.flatMap(({ key, isRequired }) => (isRequired ? key : [])),
    additionalProperties: false,
  };
}

export function descriptionSchema(glossary: Glossary): JsonSchema {
  const of = (schema: z.ZodType): JsonSchema => {
    const [form, { parent }] = [formOf(schema), schema._zod];
    if (form) return form(of);
    // A refinement is a copy of the schema that it refines.
    if (parent) return of(parent as z.ZodType);
    if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault)
      return of(schema.unwrap() as z.ZodType);
    if (schema instanceof z.ZodPipe)
      return of((schema.in instanceof z.ZodTransform ? schema.out : schema.in) as z.ZodType);
    if (schema instanceof z.ZodObject) return objectOf(schema, of, glossary);
    if (schema instanceof z.ZodArray) return { type: "array", items: of(schema.element as z.ZodType) };
    if (schema instanceof z.ZodRecord)
      return { type: "object", additionalProperties: of(schema.valueType as z.ZodType) };
    // Such as a function or a RegExp, which only TypeScript can write.
    if (schema instanceof z.ZodCustom) return { not: {} };
    return schema instanceof z.ZodString ? { type: "string" } : {};
  };
  const whole = systemSchema.extend({
    audits: listOf(auditSchema(NO_NAMES)).optional(),
    tests: listOf(testSchema(NO_NAMES)).optional(),
    workloads: listOf(workloadSchema(NO_NAMES)).optional(),
  });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A system for Fuzzy Monkey",
    ...of(whole),
  };
}
