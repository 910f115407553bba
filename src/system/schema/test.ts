import { z } from "zod";
import { complain, keys, listOf, oneOrList, shorthand } from "../../base/schema/shapes.js";
import {
  callback,
  flag,
  identifier,
  oneOf,
  scalar,
  text,
  wholeNumber,
  words,
} from "../../base/schema/values.js";
import { typed } from "../../base/schema/written-form.js";
import { FAULT_KINDS } from "../../faults/index.js";
import type { Pins, Test } from "../model.js";
import { FEATURES, SIGNAL_NAMES } from "../names.js";
import type { Names } from "../placeholders.js";
import { auditSchema } from "./audit.js";
import { limitsSchema } from "./limits.js";
import { ignoreSchema } from "./pattern.js";

const DEFAULT_WEIGHT = 10;

export const weight: z.ZodType<number> = wholeNumber(1, 1000);

/** A test whose steps are still names. */
export type UnlinkedTest = Omit<Test, "steps"> & {
  readonly steps: readonly { readonly name: string; readonly pins?: Pins }[];
};

const step = shorthand(
  "test",
  keys("a key of a step", {
    test: words.describe("The name of the test."),
    draws: z
      .record(z.string(), oneOrList(scalar))
      .optional()
      .describe("Its draws, by name. One that is drawn more than once takes a list."),
    leader: words.optional().describe("The node that leads as the step begins."),
  }),
).transform(({ test, draws, leader }) => ({ name: test, pins: draws && { draws, leader } }));

const share = typed("number", text).transform((value, context) =>
  Number(value) >= 0.03 && Number(value) <= 1
    ? Number(value)
    : complain(context, `must be a share of a processor, from 0.03 to 1, not "${value}".`),
);

export function testSchema(system: Names): z.ZodType<UnlinkedTest> {
  return keys("a key of a test", {
    name: text
      .refine((name) => /^\w[\w.-]*$/.test(name), "must be letters, digits, - _ and . only.")
      .describe("Names it in `--sequence`, in reports and under `bank`."),
    summary: text.optional().describe("What it does, in one sentence."),
    needs: listOf(oneOf("a signal, a kind of fault or a key", [...SIGNAL_NAMES, ...FAULT_KINDS, ...FEATURES]))
      .default([])
      .describe(
        "The signals and keys that the system must have, and the faults that the backend must be able to inject.",
      ),
    tags: listOf(identifier).default([]).describe("Names for `--only tag:NAME` and `--skip tag:NAME`."),
    weight: weight
      .default(DEFAULT_WEIGHT)
      .describe("How often it is drawn, against 10 for a test that gives none."),
    optIn: flag
      .default(false)
      .describe("It runs only when asked for, as a test must that may rightly lose data."),
    rebuildAfter: flag
      .default(false)
      .describe("It changes the cluster for good, so the next test gets a new one."),
    eachRole: flag
      .default(false)
      .describe("It is aimed at one role at a time, and `cluster` then lists the nodes of that role alone."),
    when: callback<Test["when"]>("((state: { readonly cluster: ClusterView }) => boolean)")
      .optional()
      .describe(
        "Whether the test can run in this state. It is also asked about states that the cluster is not in.",
      ),
    ignore: listOf(ignoreSchema).default([]).describe("Oh Darn lines that are excused while it runs."),
    audits: listOf(typed("AuditSpec", auditSchema(system)))
      .default([])
      .describe("Checked at the end of the test, after the system's standing audits."),
    timeout: limitsSchema.default({}).describe("Time limits in place of the system's."),
    run: callback<Test["run"]>("((context: TestContext) => Promise<void>)")
      .optional()
      .describe("The test itself."),
    steps: z
      .array(step)
      .default([])
      .describe("Instead of `run`: other tests, which run in this order as one."),
    speeds: z
      .record(z.string(), share)
      .optional()
      .describe("The share of a processor that these nodes have while it runs."),
  }).transform(({ timeout, ...test }, context) => {
    if ((test.run === undefined) === (test.steps.length === 0))
      complain(context, "needs either run or steps.");
    return { ...test, needs: test.speeds ? [...test.needs, "slow" as const] : test.needs, limits: timeout };
  });
}
