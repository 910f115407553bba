import { z } from "zod";
import { each, either, isMap, keys, listOf, oneOrList, shorthand } from "../../../base/schema/shapes.js";
import {
  command,
  duration,
  identifier,
  oneOf,
  size,
  timeLimit,
  wholeNumber,
  words,
} from "../../../base/schema/values.js";
import { nodeKeys } from "../../../system/schema/role.js";
import type { SideName } from "../model.js";
import { maskSchema } from "./mask-schema.js";
import { bytesRegex } from "./regex-schema.js";
import { MAX_TRANSCRIPT_BYTES, stepsSchema } from "./step-schema.js";

export const LINE_ENDS = { crlf: "\r\n", lf: "\n", cr: "\r", none: "" } as const;
const [MAX_SESSIONS, MAX_CLIENTS] = [10_000, 200];

const SIDE_HELP = { reference: "The server that is taken to be right.", candidate: "The server under test." };

/** One value for both sides, or one for each. */
function perSide(value: z.ZodType<string>): z.ZodType<Partial<Record<SideName, string>>> {
  return either(
    isMap,
    keys("a side", each(SIDE_HELP, value)),
    value.transform((both) => ({ reference: both, candidate: both })),
  );
}

const placing = {
  port: wholeNumber(1, 65_535).optional().describe("The port that it listens on whatever it is told."),
  configPath: words.optional().describe("Where it looks for its configuration whatever it is told."),
};

const sideSchema = shorthand(
  "start",
  keys("a key of a side", {
    start: command.optional(),
    image: nodeKeys.image,
    env: nodeKeys.env,
    config: words.optional().describe("A file's path or, if it has several lines, its text."),
    ...placing,
  }).refine(({ start, image }) => start !== undefined || image !== undefined, "needs a start or an image."),
);

const shared = {
  config: perSide(words).optional(),
  masks: oneOrList(maskSchema).default([]),
  preamble: stepsSchema.optional(),
  lineEnd: oneOf("a line end", Object.keys(LINE_ENDS) as (keyof typeof LINE_ENDS)[]).optional(),
  boot: timeLimit.optional(),
  idle: timeLimit.optional(),
  quiet: timeLimit.optional(),
  timeout: timeLimit.optional(),
  barrier: duration.optional(),
  limit: size.refine((bytes) => bytes <= MAX_TRANSCRIPT_BYTES, "must be at most 64MiB.").optional(),
};

const client = shorthand(
  "name",
  keys("a key of a client", { name: identifier, preamble: stepsSchema.optional() }),
);

const sessionSchema = keys("a key of a session", {
  name: words,
  args: perSide(command).optional(),
  clients: listOf(client)
    .refine(
      ({ length }) => length > 0 && length <= MAX_CLIENTS,
      `must name from 1 to ${MAX_CLIENTS} clients.`,
    )
    .optional(),
  steps: stepsSchema.refine(({ length }) => length > 0, "must hold a step."),
  sanity: oneOrList(bytesRegex("m")).default([]),
  exits: wholeNumber(0, 255).optional(),
  ...shared,
});

export const goldenSchema = keys("a key of a golden file", {
  name: words.optional(),
  ...each(SIDE_HELP, sideSchema),
  recording: words.optional(),
  sessions: z
    .array(sessionSchema)
    .min(1, "must hold a session.")
    .max(MAX_SESSIONS, `must not be more than ${MAX_SESSIONS}.`),
  ...placing,
  ...shared,
});

export type WrittenSuite = z.output<typeof goldenSchema>;
export type WrittenSession = z.output<typeof sessionSchema>;
