import { z } from "zod";
import { FAULT_KINDS } from "../../backends/backend.js";
import {
  callback,
  complain,
  flag,
  identifier,
  keys,
  listOf,
  oneOf,
  shorthand,
  text,
  wholeNumber,
  words,
} from "../../base/schema/parts.js";
import type { Pins, Test } from "../model.js";
import { FEATURES, SIGNAL_NAMES } from "../model.js";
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
    test: words,
    draws: z.record(z.string(), listOf(text)).optional(),
    leader: words.optional(),
  }),
).transform(({ test, draws, leader }) => ({ name: test, pins: draws && { draws, leader } }));

const share = text.transform((value, context) =>
  Number(value) >= 0.03 && Number(value) <= 1
    ? Number(value)
    : complain(context, `must be a share of a processor, from 0.03 to 1, not "${value}".`),
);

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
    steps: z.array(step).default([]),
    speeds: z.record(z.string(), share).optional(),
  }).transform(({ timeout, ...test }, context) => {
    if ((test.run === undefined) === (test.steps.length === 0))
      complain(context, "needs either run or steps.");
    return { ...test, needs: test.speeds ? [...test.needs, "slow" as const] : test.needs, limits: timeout };
  });
}
