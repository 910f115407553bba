import { z } from "zod";
import { complain, either, keys, listOf, oneOrList, shorthand } from "../../base/schema/shapes.js";
import { flag, oneOf, scalar, text, wholeNumber, words } from "../../base/schema/values.js";
import { typed } from "../../base/schema/written-form.js";
import { fillPattern, parseTemplate } from "../../base/template.js";
import { FAULT_KINDS } from "../../faults/index.js";
import { ANOMALIES } from "../../history/checkers/index.js";
import { ANYTHING, invalidRegex, type Pattern } from "../../log/pattern.js";
import { SEVERITIES } from "../../log/record.js";
import type { Ignore, RegexTemplate, WrittenSignal } from "../model.js";

interface RegexText {
  readonly source: string;
  readonly flags: string;
}

/** Without the `g` and `y` flags, with which a regex keeps state from one line to the next. */
export const regexText: z.ZodType<RegexText> = either(
  (value) => value instanceof RegExp,
  typed("RegExp", z.instanceof(RegExp)).transform(({ source, flags }) => ({
    source,
    flags: flags.replace(/[gy]/g, ""),
  })),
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
  pattern: regexText
    .optional()
    .describe("It can be left out where `fields`, `program`, `severity` or `level` says enough."),
  fields: z
    .record(z.string(), regexText)
    .optional()
    .describe("Only lines that are JSON objects, whose fields at these paths match."),
  ignoreCase: flag.optional().describe("Capital and small letters match each other."),
  program: words.optional().describe("Only lines from the syslog program of this name."),
  severity: severity.optional().describe("Only lines of at least this syslog severity."),
  level: level
    .optional()
    .describe("Only lines of at least this level, as their text or their syslog severity gives it."),
};
const onNodes = { nodes: listOf(words).optional().describe("Only lines from these nodes.") };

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
    reason: words.optional().describe("Why such a line is no fault."),
    example: text.optional().describe("One such line, for people to read."),
    during: oneOrList(oneOf("a kind of fault, or boot", [...FAULT_KINDS, "boot"]))
      .optional()
      .describe(
        "Only while a fault of this kind is held, and in the recovery from it; or while the cluster boots.",
      ),
    test: oneOrList(words).optional().describe("Only in this test."),
  }).transform(fixed),
);

export const signalOptions = {
  needsQuorum: flag.default(false).describe("It comes only where there is a quorum."),
  by: words.optional().describe("Who logs it: `others`, `any`, `leader`, a role, or `any` and a role."),
};

export const signalSchema: z.ZodType<WrittenSignal> = shorthand(
  "pattern",
  keys(OPTION, {
    ...options,
    ...signalOptions,
    onlyAfterLoss: flag.default(false).describe("For `peerUp`: it is logged only for a peer whose loss was."),
  }).transform((written, context) => {
    const { program, severity, level, needsQuorum, onlyAfterLoss, by } = written;
    const { main, fields } = regexesOf(written, context, (regex) => regex);
    return { ...main, fields, program, severity, level, needsQuorum, onlyAfterLoss, by };
  }),
);

const plainRegex = regexText.transform((pattern, context) => fixed({ pattern }, context).regex);

/** A failure that does not turn a run red. */
export type Known = z.output<typeof knownSchema>;

export const knownSchema = keys("a key of a known failure", {
  signature: words.optional().describe("The failure's signature, as a report shows it."),
  pattern: plainRegex.optional().describe("Instead of `signature`: a pattern for the failure's message."),
  anomaly: oneOf("an anomaly", ANOMALIES).optional().describe("Only a wrong history with this anomaly."),
  reason: words.describe("Why it is accepted, such as a link to its ticket."),
  test: oneOrList(words).optional().describe("Only in this test."),
  during: oneOrList(oneOf("a kind of fault", FAULT_KINDS))
    .optional()
    .describe("Only in a test that has a fault of this kind, or recovers from one."),
  logged: plainRegex
    .optional()
    .describe("Only in a test whose log has such a line. A power loss logs `lost FILE`."),
  settings: z
    .record(z.string(), scalar)
    .optional()
    .describe("Only in a run whose settings have these values."),
}).transform(({ pattern: regex, signature, ...rest }, context) =>
  (regex && signature !== undefined) || (regex ?? signature ?? rest.anomaly) === undefined
    ? complain(context, "needs either signature or pattern, or an anomaly.")
    : { ...rest, regex, signature: signature?.replace(/\s+/g, " ").trim() },
);

export const capturingRegex: z.ZodType<RegExp> = plainRegex.refine(
  (regex) => new RegExp(`${regex.source}|`).exec("")?.length !== 1,
  "needs a (group) around the value.",
);
