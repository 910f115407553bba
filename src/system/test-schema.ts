import { z } from "zod";
import { FAULT_KINDS } from "../cluster/backend.js";
import type { Referable } from "./audit-schema.js";
import { auditSchema } from "./audit-schema.js";
import { limitsSchema } from "./limits.js";
import type { Test } from "./model.js";
import { SIGNAL_NAMES } from "./model.js";
import { ignoreSchema } from "./pattern-schema.js";
import { callback, complain, keys, listOf, oneOf, text, words } from "./schema-parts.js";

/** A test whose steps are still names. */
export type UnlinkedTest = Omit<Test, "steps"> & { readonly steps: readonly string[] };

export function testSchema(system: Referable): z.ZodType<UnlinkedTest> {
  return keys("a key of a test", {
    name: text.refine((name) => /^\w[\w.-]*$/.test(name), "must be letters, digits, - _ and . only."),
    summary: text.optional(),
    needs: listOf(oneOf("a signal or a kind of fault", [...SIGNAL_NAMES, ...FAULT_KINDS])).default([]),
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
