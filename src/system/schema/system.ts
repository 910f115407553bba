import { z } from "zod";
import { BACKENDS } from "../../backends/backend.js";
import { MAX_PORTS } from "../../backends/linux/own-ports.js";
import { hostList } from "../../backends/ssh/schema.js";
import {
  command,
  complain,
  duration,
  flag,
  identifier,
  keys,
  listOf,
  oneOf,
  shorthand,
  text,
  words,
} from "../../base/schema/parts.js";
import type { Fact } from "../model.js";
import { SPEEDS } from "../model.js";
import { RESERVED_NAMES } from "../placeholders.js";
import { limitsSchema } from "./limits.js";
import { capturingRegex, ignoreSchema, knownSchema, patternSchema } from "./pattern.js";
import { nodeCount, nodeKeys, roleSchema } from "./role.js";
import { weight } from "./test.js";

/** The words that stand where a role's name can. */
const NOT_ROLES = ["all", "any", "others", "leader"];

export const backendName = oneOf("a backend", BACKENDS);
export const speedsName = oneOf("a choice of speeds", SPEEDS);

const placeholderName = identifier.refine(
  (name) => !RESERVED_NAMES.includes(name),
  "is the name of a built-in placeholder.",
);

// A node is called by its role and a number, and that is also its host name.
export const roleName = z
  .string()
  .regex(
    /^[a-z](?:[a-z\d-]{0,30}[a-z])?$/,
    "must be up to 32 small letters, digits or -, with a letter at each end.",
  )
  .refine((name) => !NOT_ROLES.includes(name), "is a word that a role cannot be called.");

const list = shorthand(
  "each",
  keys("a key of a list", { each: words, of: words.default("all"), join: text.default(",") }),
);

const setting = shorthand(
  "default",
  keys("a key of a setting", {
    default: text.optional(),
    values: listOf(text).optional(),
    draw: oneOf("a time to draw", ["boot", "start"]).optional(),
    variable: words.optional(),
    file: words.optional(),
  }).transform(({ values, draw, variable, file, default: given }, context) => {
    if (file && !variable)
      return complain(context, "is required, to be looked for in the file.", ["variable"]);
    if (draw && !values?.length) return complain(context, "are required, to draw among.", ["values"]);
    const first = given ?? (draw && values?.[0]);
    return (first ?? variable) === undefined
      ? complain(context, "is required.", ["default"])
      : { default: first, values, draw, variable, file };
  }),
);

const fact: z.ZodType<Fact> = keys("a key of a fact", {
  pattern: capturingRegex.optional(),
  run: command.optional(),
  role: words.optional(),
}).transform(({ pattern, run, role }, context) => {
  if (pattern && run === undefined) return { regex: pattern, role };
  return run !== undefined && !pattern ? { run, role } : complain(context, "needs either pattern or run.");
});

const adjustment = keys("a way to adjust the bank", {
  weight: weight.optional(),
  include: flag.optional(),
  skip: words
    .transform((why) =>
      /^(?:false|no|off)$/i.test(why)
        ? undefined
        : /^(?:true|yes|on)$/i.test(why)
          ? "the description skips it"
          : why,
    )
    .optional(),
  rebuildAfter: flag.optional(),
});

export const systemSchema = keys("a key of a system", {
  name: words.optional(),
  nodes: nodeCount.optional(),
  backend: backendName.optional(),
  hosts: hostList.optional(),
  powerCycle: command.optional(),
  ...nodeKeys,
  roles: z.record(roleName, roleSchema).default({}),
  aliases: z.record(z.string().regex(/^\w[\w.-]{0,252}$/, "is not a host name."), words).default({}),
  setup: command.optional(),
  ports: listOf(identifier)
    .refine((ports) => ports.length <= MAX_PORTS, `must have at most ${MAX_PORTS} names.`)
    .refine((ports) => new Set(ports).size === ports.length, "names a port twice.")
    .default([]),
  lists: z.record(placeholderName, list).default({}),
  settings: z.record(placeholderName, setting).default({}),
  facts: z.record(placeholderName, fact).default({}),
  ohDarn: listOf(patternSchema).default([]),
  defaultOhDarn: flag.default(true),
  ignore: listOf(ignoreSchema).default([]),
  known: listOf(knownSchema).default([]),
  chatter: listOf(patternSchema).default([]),
  quiet: duration.default(500),
  aftermath: duration.optional(),
  hold: duration.default(2000),
  overlap: duration.default(1000),
  gaps: duration.default(100),
  speeds: speedsName.default("equal"),
  timeout: limitsSchema.default({}),
  bank: z.record(words, adjustment).default({}),
  workload: words.optional(),
  // These refer to the keys above, so they are checked once those are known.
  audits: z.unknown().optional(),
  tests: z.unknown().optional(),
  workloads: z.unknown().optional(),
});

export type Description = z.output<typeof systemSchema>;
