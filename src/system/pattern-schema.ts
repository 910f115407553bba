import { z } from "zod";
import { FAULT_KINDS } from "../cluster/backend.js";
import { messageOf } from "../errors.js";
import type { Pattern } from "../log/pattern.js";
import { SEVERITIES } from "../log/record.js";
import type { Ignore, Signal } from "./model.js";
import {
  complain,
  either,
  flag,
  keys,
  listOf,
  oneOf,
  shorthand,
  text,
  wholeNumber,
  words,
} from "./schema-parts.js";
import { fillPattern, parseTemplate } from "./template.js";

interface RegexText {
  readonly source: string;
  readonly flags: string;
}

/** Without the `g` and `y` flags, with which a regex keeps state from one line to the next. */
const regexText: z.ZodType<RegexText> = either(
  (value) => value instanceof RegExp,
  z.instanceof(RegExp).transform(({ source, flags }) => ({ source, flags: flags.replace(/[gy]/g, "") })),
  text
    .refine((source) => source !== "", "must not be empty, as it would match every line.")
    .transform((source) => ({ source, flags: "" })),
);

const severity = either(
  (value) => /^\d/.test(String(value)),
  wholeNumber(0, SEVERITIES.length - 1),
  oneOf("a severity", SEVERITIES).transform((name) => SEVERITIES.indexOf(name)),
);

const OPTION = "an option of a pattern";
const options = {
  pattern: regexText,
  ignoreCase: flag.optional(),
  program: words.optional(),
  severity: severity.optional(),
};
const onNodes = { nodes: listOf(words).optional() };

interface Written {
  readonly pattern: RegexText;
  readonly ignoreCase?: boolean;
}

function compile(source: string, { pattern, ignoreCase }: Written, context: z.RefinementCtx): RegExp {
  try {
    return new RegExp(source, ignoreCase ? `${pattern.flags.replace("i", "")}i` : pattern.flags);
  } catch (error) {
    const hint = source.includes("(?i)") ? " For (?i), write { pattern: ..., ignoreCase: true }." : "";
    const cause = messageOf(error).split(": ").at(-1);
    return complain(context, `is not a valid regular expression: /${pattern.source}/: ${cause}.${hint}`, [
      "pattern",
    ]);
  }
}

/** For a pattern that stands for all nodes at once, so that no placeholder could have a value. */
function fixed<T extends Written>(
  written: T,
  context: z.RefinementCtx,
): Omit<T, keyof Written> & { regex: RegExp } {
  const { pattern, ignoreCase: _, ...rest } = written;
  const { names, texts } = parseTemplate(pattern.source);
  if (names.length > 0)
    complain(context, `cannot use {${names[0]}}: only signals have placeholders. Match it with \\S+.`, [
      "pattern",
    ]);
  return { ...rest, regex: compile(texts.join(""), written, context) };
}

export const patternSchema: z.ZodType<Pattern> = shorthand(
  "pattern",
  keys(OPTION, { ...options, ...onNodes }).transform(fixed),
);

export const ignoreSchema: z.ZodType<Ignore> = shorthand(
  "pattern",
  keys(OPTION, {
    ...options,
    ...onNodes,
    reason: words.optional(),
    during: listOf(oneOf("a kind of fault", FAULT_KINDS)).optional(),
    test: listOf(words).optional(),
  }).transform(fixed),
);

export const signalSchema: z.ZodType<Signal> = shorthand(
  "pattern",
  keys(OPTION, { ...options, needsQuorum: flag.default(false) }).transform((written, context) => {
    const { pattern, program, severity, needsQuorum } = written;
    const { flags } = compile(
      fillPattern(pattern.source, () => "x"),
      written,
      context,
    );
    return { template: pattern.source, flags, program, severity, needsQuorum };
  }),
);

export const capturingRegex: z.ZodType<RegExp> = regexText
  .transform((pattern, context) => fixed({ pattern }, context).regex)
  .refine(
    (regex) => new RegExp(`${regex.source}|`).exec("")?.length !== 1,
    "needs a (group) around the value.",
  );
