import { messageOf } from "../base/errors.js";
import { readableSource } from "../base/generated-pattern.js";
import { fieldOf } from "./json-fields.js";
import { levelOf } from "./level.js";
import { INFO, type LogRecord, SEVERITIES } from "./record.js";
import { BoundedRegex } from "./regex/bounded.js";

/** A regular expression, and the lines that it is tried on. */
export interface Pattern {
  readonly regex: RegExp;
  readonly nodes?: readonly string[];
  readonly program?: string;
  /** Only lines that are at least this severe. */
  readonly severity?: number;
  /** Only lines whose text or syslog severity gives them at least this level. */
  readonly level?: number;
  /** For an Oh Darn: it counts only in a line that continues no other. */
  readonly isHeadOnly?: boolean;
  /** Only lines that are JSON objects, whose fields at these paths match. */
  readonly fields?: Readonly<Record<string, RegExp>>;
}

export const ANYTHING = /(?:)/;

/** Completes a sentence about a pattern that did not compile. */
export function invalidRegex(source: string, error: unknown): string {
  return `is not a valid regular expression: /${source}/: ${messageOf(error).split(": ").at(-1)}.`;
}

export function inScope({ nodes, program, severity }: Pattern, record: LogRecord): boolean {
  return (
    (severity === undefined || record.severity <= severity) &&
    (nodes === undefined || (record.node !== undefined && nodes.includes(record.node))) &&
    (program === undefined || program === record.app)
  );
}

/** Whether a text matches a pattern's regex, its fields and its level. `severity` is that of its syslog header. */
export function textTest({
  regex,
  fields = {},
  level,
}: Pattern): (text: string, severity?: number) => boolean {
  const whole = BoundedRegex.of(regex);
  const parts = Object.entries(fields).map(([path, wanted]) => (text: string): boolean => {
    const value = fieldOf(text, path);
    return value !== undefined && BoundedRegex.of(wanted).test(value);
  });
  return (text, severity = INFO) =>
    whole.test(text) &&
    (parts.length === 0 || parts.every((part) => part(text))) &&
    (level === undefined || severity <= level || (levelOf(text) ?? INFO) <= level);
}

/** A word for the author about each regex in these patterns that may backtrack without end. */
export function warningsAbout(patterns: readonly Pattern[]): string[] {
  const regexes = patterns.flatMap(({ regex, fields = {} }) => [regex, ...Object.values(fields)]);
  return [...new Set(regexes.flatMap((regex) => BoundedRegex.of(regex).warning ?? []))];
}

export function describePattern({ regex, nodes, program, severity, level, fields }: Pattern): string {
  const show = (shown: RegExp): string => `/${readableSource(shown)}/${shown.flags}`;
  return [
    regex.source === ANYTHING.source ? "any line" : show(regex),
    fields &&
      `with ${Object.entries(fields)
        .map(([path, wanted]) => `${path} ${show(wanted)}`)
        .join(" and ")}`,
    nodes && `from ${nodes.join(" or ") || "no node"}`,
    program && `by ${program}`,
    severity !== undefined && `at severity ${SEVERITIES[severity]} or worse`,
    level !== undefined && `at level ${SEVERITIES[level]} or worse`,
  ]
    .filter(Boolean)
    .join(" ");
}
