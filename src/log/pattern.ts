import { readableSource } from "./generated-pattern.js";
import type { LogRecord } from "./record.js";
import { SEVERITIES } from "./record.js";

/** A regular expression, and the lines that it is tried on. */
export interface Pattern {
  readonly regex: RegExp;
  readonly nodes?: readonly string[];
  readonly program?: string;
  /** Only lines that are at least this severe. */
  readonly severity?: number;
}

export function inScope({ nodes, program, severity }: Pattern, record: LogRecord): boolean {
  return (
    (nodes === undefined || (record.node !== undefined && nodes.includes(record.node))) &&
    (program === undefined || program === record.app) &&
    (severity === undefined || record.severity <= severity)
  );
}

export function matches(pattern: Pattern, record: LogRecord): boolean {
  return inScope(pattern, record) && pattern.regex.test(record.message);
}

export function describePattern({ regex, nodes, program, severity }: Pattern): string {
  return [
    `/${readableSource(regex)}/${regex.flags}`,
    nodes && `from ${nodes.join(" or ") || "no node"}`,
    program && `by ${program}`,
    severity !== undefined && `at severity ${SEVERITIES[severity]} or worse`,
  ]
    .filter(Boolean)
    .join(" ");
}
