import { z } from "zod";
import { FAULT_KINDS } from "../../backends/backend.js";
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
} from "../../base/schema/parts.js";
import { fillPattern, parseTemplate } from "../../base/template.js";
import { ANOMALIES } from "../../history/anomalies.js";
import type { Pattern } from "../../log/pattern.js";
import { ANYTHING, invalidRegex } from "../../log/pattern.js";
import { SEVERITIES } from "../../log/record.js";
import type { Ignore, Known, RegexTemplate, WrittenSignal } from "../model.js";

interface RegexText {
  readonly source: string;
  readonly flags: string;
}

/** Without the `g` and `y` flags, with which a regex keeps state from one line to the next. */
export const regexText: z.ZodType<RegexText> = either(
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

const LEVEL_NAMES = {
  ...Object.fromEntries(SEVERITIES.map((name, at) => [name, at])),
  fatal: 2,
  error: 3,
  warn: 4,
};
const level = oneOf("a level", Object.keys(LEVEL_NAMES)).transform((name): number =>
  Reflect.get(LEVEL_NAMES, name),
);

const OPTION = "an option of a pattern";
const options = {
  pattern: regexText.optional(),
  fields: z.record(z.string(), regexText).optional(),
  ignoreCase: flag.optional(),
  program: words.optional(),
  severity: severity.optional(),
  level: level.optional(),
};
const onNodes = { nodes: listOf(words).optional() };

type Written = z.output<z.ZodObject<typeof options>>;

/** Checks each regex of a pattern, with placeholders still in it, and makes something of it. */
function regexesOf<T>(
  written: Written,
  context: z.RefinementCtx,
  make: (regex: RegexTemplate, path: string[]) => T,
): { main: T; fields?: Record<string, T> } {
  const { pattern, fields = {}, ignoreCase, program, severity, level } = written;
  const one = ({ source, flags: own }: RegexText, path: string[]): T => {
    const flags = ignoreCase && !own.includes("i") ? `${own}i` : own;
    try {
      new RegExp(
        fillPattern(source, () => "x"),
        flags,
      );
    } catch (error) {
      const hint = source.includes("(?i)") ? " For (?i), write { pattern: ..., ignoreCase: true }." : "";
      return complain(context, `${invalidRegex(source, error)}${hint}`, path);
    }
    return make({ template: source, flags }, path);
  };
  const made = Object.entries(fields).map(([path, field]) => [path, one(field, ["fields", path])]);
  if (!pattern && made.length === 0 && [program, severity, level].every((one) => one === undefined))
    complain(context, "is required.", ["pattern"]);
  return {
    main: one(pattern ?? ANYTHING, ["pattern"]),
    fields: made.length > 0 ? Object.fromEntries(made) : undefined,
  };
}

/** For a pattern that stands for all nodes at once, so that no placeholder could have a value. */
function fixed<T extends Written>(
  written: T,
  context: z.RefinementCtx,
): Omit<T, "pattern" | "fields" | "ignoreCase"> & Pick<Pattern, "regex" | "fields"> {
  const { pattern: _pattern, fields: _fields, ignoreCase: _ignoreCase, ...rest } = written;
  const { main, fields } = regexesOf(written, context, ({ template, flags }, path) => {
    const { names, texts } = parseTemplate(template);
    if (names.length === 0) return new RegExp(texts.join(""), flags);
    return complain(
      context,
      `cannot use {${names[0]}}: placeholders have no value here. For a plain brace, write \\{.`,
      path,
    );
  });
  return { ...rest, regex: main, fields };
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
    during: listOf(oneOf("a kind of fault, or boot", [...FAULT_KINDS, "boot"])).optional(),
    test: listOf(words).optional(),
  }).transform(fixed),
);

export const signalSchema: z.ZodType<WrittenSignal> = shorthand(
  "pattern",
  keys(OPTION, {
    ...options,
    needsQuorum: flag.default(false),
    onlyAfterLoss: flag.default(false),
    by: words.optional(),
  }).transform((written, context) => {
    const { program, severity, level, needsQuorum, onlyAfterLoss, by } = written;
    const { main, fields } = regexesOf(written, context, (regex) => regex);
    return { ...main, fields, program, severity, level, needsQuorum, onlyAfterLoss, by };
  }),
);

const plainRegex = regexText.transform((pattern, context) => fixed({ pattern }, context).regex);

export const knownSchema: z.ZodType<Known> = keys("a key of a known failure", {
  signature: words.optional(),
  pattern: plainRegex.optional(),
  anomaly: oneOf("an anomaly", ANOMALIES).optional(),
  reason: words,
  test: listOf(words).optional(),
}).transform(({ pattern: regex, signature, ...rest }, context) =>
  (regex && signature !== undefined) || (regex ?? signature ?? rest.anomaly) === undefined
    ? complain(context, "needs either signature or pattern, or an anomaly.")
    : { ...rest, regex, signature: signature?.replace(/\s+/g, " ").trim() },
);

export const capturingRegex: z.ZodType<RegExp> = plainRegex.refine(
  (regex) => new RegExp(`${regex.source}|`).exec("")?.length !== 1,
  "needs a (group) around the value.",
);
