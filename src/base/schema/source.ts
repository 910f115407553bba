import type { z } from "zod";
import { UsageError } from "../errors.js";
import { printable } from "../printable.js";

export type Path = readonly PropertyKey[];

/** What a user's file holds, and where in the file each part of it stands. */
export interface Source {
  readonly file: string;
  readonly data: unknown;
  lineOf(path: Path): number | undefined;
}

export interface Problem {
  readonly path: Path;
  /** Goes after the path, as in "signals.redy is not a signal". */
  readonly message: string;
}

const MOST_PROBLEMS_SHOWN = 20;

/** The path as the user wrote it, without the steps that a shorthand was expanded by. */
function writtenPath(data: unknown, path: Path): PropertyKey[] {
  const [step, ...rest] = path;
  if (step === undefined) return [];
  if (typeof step === "number" && !Array.isArray(data)) return writtenPath(data, rest);
  const isShorthand = (typeof data !== "object" && data !== undefined) || data instanceof RegExp;
  return isShorthand ? [] : [step, ...writtenPath(data && Reflect.get(data, step), rest)];
}

function describe(source: Source, { path, message }: Problem): { line: number; text: string } {
  const written = writtenPath(source.data, path);
  const key = written.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
  const line = source.lineOf(written);
  const place = line === undefined ? source.file : `${source.file}:${line}`;
  return {
    line: line ?? 0,
    text: printable(`${place}: ${key.replace(/^\./, "") || "its content"} ${message}`),
  };
}

/** Throws with every problem at once, if there is any. */
export function refuse(source: Source, problems: readonly Problem[]): void {
  if (problems.length === 0) return;
  const lines = problems
    .slice(0, MOST_PROBLEMS_SHOWN)
    .map((problem) => describe(source, problem))
    .sort((a, b) => a.line - b.line)
    .map(({ text }) => text);
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
  throw new UsageError(lines.join("\n"));
}

const KINDS: Readonly<Record<string, string>> = {
  string: "text",
  object: "a map of keys and values",
  record: "a map of keys and values",
  array: "a list",
  boolean: "true or false",
  number: "a number",
};

export function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required.";
  return issue.code === "invalid_type" ? `must be ${KINDS[issue.expected] ?? issue.expected}.` : undefined;
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code === "invalid_key") return issue.issues.map(({ message }) => ({ path: issue.path, message }));
  if (issue.code !== "unrecognized_keys") return [issue];
  const messages = issue.message.split("\n");
  return issue.keys.map((key, at) => ({
    path: [...issue.path, key],
    message: messages[at] ?? "is not known.",
  }));
}

export function parseSource<T>(source: Source, schema: z.ZodType<T>): T {
  const result = schema.safeParse(source.data, { error: plainMessage });
  refuse(source, result.error?.issues.flatMap(problemsOf) ?? []);
  return result.data as T;
}

/** For a value that a test passes at run time, which is in no file. */
export function sourceOf(label: string, data: unknown): Source {
  return { file: label, data, lineOf: () => undefined };
}

/** Checks a value that a test has passed, as one in a description is checked. */
export function argument<T>(name: string, value: unknown, schema: z.ZodType<T>): T {
  return parseSource(sourceOf(name, value), schema);
}
