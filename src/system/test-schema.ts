import { z } from "zod";
import { FAULT_KINDS } from "../cluster/backend.js";
import { auditSchema } from "./audit-schema.js";
import { limitsSchema } from "./limits.js";
import type { Test } from "./model.js";
import { FEATURES, SIGNAL_NAMES } from "./model.js";
import { ignoreSchema } from "./pattern-schema.js";
import type { Names } from "./placeholders.js";
import {
  callback,
  complain,
  flag,
  identifier,
  keys,
  listOf,
  oneOf,
  text,
  wholeNumber,
  words,
} from "./schema-parts.js";

const DEFAULT_WEIGHT = 10;

export const weight: z.ZodType<number> = wholeNumber(1, 1000);

/** A test whose steps are still names. */
export type UnlinkedTest = Omit<Test, "steps"> & { readonly steps: readonly string[] };

export function testSchema(system: Names): z.ZodType<UnlinkedTest> {
  return keys("a key of a test", {
    name: text.refine((name) => /^\w[\w.-]*$/.test(name), "must be letters, digits, - _ and . only."),
    summary: text.optional(),
    needs: listOf(
      oneOf("a signal, a kind of fault or a key", [...SIGNAL_NAMES, ...FAULT_KINDS, ...FEATURES]),
    ).default([]),
    tags: listOf(identifier).default([]),
    weight: weight.default(DEFAULT_WEIGHT),
    optIn: flag.default(false),
    rebuildAfter: flag.default(false),
    when: callback<Test["when"]>().optional(),
    ignore: listOf(ignoreSchema).default([]),
    audits: listOf(auditSchema(system)).default([]),
    timeout: limitsSchema.default({}),
    run: callback<Test["run"]>().optional(),
    steps: z.array(words).default([]),
  }).transform(({ timeout, ...test }, context) => {
    if ((test.run === undefined) === (test.steps.length === 0))
      complain(context, "needs either run or steps.");
    return { ...test, limits: timeout };
  });
}
