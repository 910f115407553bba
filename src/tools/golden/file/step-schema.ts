import { z } from "zod";
import { complain, either, isMap, keys } from "../../../base/schema/shapes.js";
import { flag, identifier, oneOf, timeLimit, wholeNumber, words } from "../../../base/schema/values.js";
import { formOf, writtenAs } from "../../../base/schema/written-form.js";
import { type SessionStep, type Until, usesClient } from "../model.js";
import { bytesRegex } from "./regex-schema.js";

export const MAX_STEPS = 10_000;
export const MAX_TRANSCRIPT_BYTES = 64 * 1024 * 1024;

/** Unlike other text, what is sent may hold a NUL. */
const payload = z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string());

function encoded(encoding: "hex" | "base64", form: RegExp, hint: string): z.ZodType<Buffer> {
  return payload.transform((written, context) => {
    const digits = written.replace(/\s/g, "");
    const bytes = Buffer.from(digits, encoding);
    const isWhole =
      bytes.toString(encoding).replace(/=+$/, "").length === digits.replace(/={1,2}$/, "").length;
    return form.test(digits) && isWhole ? bytes : complain(context, hint);
  });
}

const BYTES = {
  raw: payload
    .refine((text) => text !== "", "must not be empty.")
    .transform((text) => Buffer.from(text))
    .optional(),
  hex: encoded("hex", /^[\da-f]+$/i, "must be pairs of hexadecimal digits, such as 00 ff 1a.").optional(),
  base64: encoded("base64", /^[\w+/-]+={0,2}$/, "must be base64.").optional(),
};

function onlyOne<T>(choices: readonly (T | undefined)[], names: string, context: z.RefinementCtx): T {
  const [only, ...more] = choices.filter((choice) => choice !== undefined);
  return only === undefined || more.length > 0 ? complain(context, `needs one of ${names}.`) : only;
}

const send = either(
  isMap,
  keys("a form of bytes", BYTES).transform(({ raw, hex, base64 }, context) =>
    onlyOne([raw, hex, base64], "raw, hex and base64", context),
  ),
  payload,
);

const untilMap = keys("a way to end a read", {
  ...BYTES,
  pattern: bytesRegex().optional(),
  bytes: wholeNumber(1, MAX_TRANSCRIPT_BYTES).optional(),
  closed: flag.optional(),
  quiet: timeLimit.optional(),
}).transform(({ raw, hex, base64, pattern, bytes, closed, quiet }, context) =>
  onlyOne<Until>(
    [
      ...[raw, hex, base64].map((bytes) => bytes && ({ kind: "sentinel", bytes, exact: true } as const)),
      pattern && { kind: "pattern", regex: pattern },
      bytes === undefined ? undefined : { kind: "count", count: bytes },
      closed ? { kind: "closed" } : undefined,
      quiet === undefined ? undefined : { kind: "quiet", quietMs: quiet },
    ],
    "raw, hex, base64, pattern, bytes, closed and quiet",
    context,
  ),
);

const untilValue = either(
  isMap,
  untilMap,
  payload.refine((text) => text !== "", "must not be empty."),
);
const until = writtenAs(
  z.preprocess((value) => (value instanceof RegExp ? { pattern: value } : value), untilValue),
  () => ({ anyOf: [{ tsType: "RegExp" }, formOf(untilValue)] }),
);

/** A step whose lines of text are still text: they lack their line end, and may name the client. */
export interface WrittenStep extends Omit<SessionStep, "client" | "send" | "until"> {
  readonly client?: string;
  readonly send?: string | Buffer;
  readonly until?: string | Until;
}

const stepMap = keys("a key of a step", {
  name: words.optional(),
  client: identifier.optional(),
  connect: flag.default(false),
  wait: timeLimit.optional(),
  send: send.optional(),
  until: until.optional(),
  idle: timeLimit.optional(),
  drain: either((value) => typeof value === "string" && /^\d/.test(value), timeLimit, flag).optional(),
  close: flag.default(false),
}).transform(({ wait, idle, drain, ...step }, context): WrittenStep => {
  if (!wait && !usesClient({ ...step, drain }))
    complain(
      context,
      "does nothing. Give it send, until, drain, wait, connect or close; for an empty line, write send: ''.",
    );
  if (idle && !step.until) complain(context, "goes only with until.", ["idle"]);
  const quietMs = typeof drain === "number" ? drain : undefined;
  return { ...step, waitMs: wait, idleMs: idle, drain: drain ? { quietMs } : undefined };
});

const stepWord = oneOf("a step", ["drain", "close"]).transform(
  (word): WrittenStep => ({
    connect: false,
    close: word === "close",
    drain: word === "drain" ? {} : undefined,
  }),
);

export const stepsSchema: z.ZodType<WrittenStep[]> = z
  .array(either((value) => typeof value === "string", stepWord, stepMap))
  .max(MAX_STEPS, `must not be more than ${MAX_STEPS}.`);
