import { z } from "zod";
import { BACKENDS } from "../cluster/backend.js";
import { MAX_PORTS } from "../cluster/own-ports.js";
import { limitsSchema } from "./limits.js";
import type { Fact } from "./model.js";
import { PROBE_NAMES, SIGNAL_NAMES } from "./model.js";
import { capturingRegex, ignoreSchema, patternSchema, signalSchema } from "./pattern-schema.js";
import { RESERVED_NAMES } from "./placeholders.js";
import {
  command,
  complain,
  duration,
  each,
  either,
  isMap,
  keys,
  listOf,
  oneOf,
  shorthand,
  text,
  wholeNumber,
  words,
} from "./schema-parts.js";

const MAX_NODES = 1000;

export const nodeCount: z.ZodType<number> = wholeNumber(1, MAX_NODES);
export const backendName = oneOf("a backend", BACKENDS);

const identifier = z.string().regex(/^[A-Za-z][\w-]*$/, "must be a letter, then letters, digits, - or _.");
const placeholderName = identifier.refine(
  (name) => !RESERVED_NAMES.includes(name),
  "is the name of a built-in placeholder.",
);

const list = shorthand(
  "each",
  keys("a key of a list", {
    each: words,
    of: oneOf("a choice of nodes", ["all", "others"]).default("all"),
    join: text.default(","),
  }),
);

const setting = shorthand(
  "default",
  keys("a key of a setting", { default: text, values: listOf(text).optional() }),
);

const fact: z.ZodType<Fact> = keys("a key of a fact", {
  pattern: capturingRegex.optional(),
  run: command.optional(),
}).transform(({ pattern, run }, context) => {
  if (pattern && run === undefined) return { regex: pattern };
  return run !== undefined && !pattern ? { run } : complain(context, "needs either pattern or run.");
});

export const systemSchema = keys("a key of a system", {
  name: words.optional(),
  nodes: nodeCount.default(3),
  backend: backendName.optional(),
  image: either(
    isMap,
    keys("a key of an image", { dockerfile: words, context: words.optional() }),
    words,
  ).optional(),
  start: command,
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, "is not a name for a variable."), text).default({}),
  logFiles: listOf(words).default([]),
  ports: listOf(identifier)
    .refine((ports) => ports.length <= MAX_PORTS, `must have at most ${MAX_PORTS} names.`)
    .refine((ports) => new Set(ports).size === ports.length, "names a port twice.")
    .default([]),
  lists: z.record(placeholderName, list).default({}),
  settings: z.record(placeholderName, setting).default({}),
  facts: z.record(placeholderName, fact).default({}),
  quorum: either(
    (value) => /^-?\d/.test(String(value)),
    nodeCount,
    oneOf("a number or a kind of quorum", ["majority", "none"]),
  ).default("majority"),
  signals: keys("a signal", { ...each(SIGNAL_NAMES, signalSchema), ready: signalSchema }),
  probes: keys("a probe", each(PROBE_NAMES, command)).default({}),
  ohDarn: listOf(patternSchema).optional(),
  ignore: listOf(ignoreSchema).default([]),
  chatter: listOf(patternSchema).default([]),
  quiet: duration.default(500),
  timeout: limitsSchema.default({}),
  // These refer to the keys above, so they are checked once those are known.
  audits: z.unknown().optional(),
  tests: z.unknown().optional(),
});

export type Description = z.output<typeof systemSchema>;
