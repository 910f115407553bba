import { z } from "zod";
import type { ExecResult, Machine } from "../../backends/backend.js";
import { UsageError } from "../../base/errors.js";
import {
  callback,
  command,
  complain,
  duration,
  each,
  either,
  flag,
  isMap,
  keys,
  listOf,
  oneOf,
  shorthand,
  size,
  text,
  timeLimit,
  wholeNumber,
  words,
} from "../../base/schema/parts.js";
import type { Audit, AuditRule, System } from "../model.js";
import { AUDIT_RULES, PROBE_NAMES } from "../model.js";
import type { Names } from "../placeholders.js";
import { placeholderProblems } from "../placeholders.js";
import type { AuditFunction } from "../test-api.js";

const MAX_ROWS = 1_000_000;

const resources = listOf(words)
  .refine((names) => names.length > 0, "must name a resource.")
  .optional();

const rule: z.ZodType<AuditRule> = either(
  isMap,
  keys("an expectation", {
    rows: either(Array.isArray, z.array(text), wholeNumber(0, MAX_ROWS)).optional(),
    onePlace: resources,
    together: resources,
    apart: resources,
  }).transform((given, context) => {
    const [only, ...more] = Object.entries(given).filter(([, value]) => value !== undefined);
    if (!only || more.length > 0)
      return complain(context, "needs one of rows, onePlace, together and apart.");
    return Object.fromEntries([only]) as AuditRule;
  }),
  oneOf("an expectation", AUDIT_RULES),
);

/** The golden sessions that an audit asks for. */
export interface GoldenAuditOptions {
  readonly file: string;
  readonly sessions?: readonly string[];
  /** By its name. */
  readonly port?: string;
}

/** How an audit has nodes validated, in milliseconds and bytes. */
export interface FieldAuditOptions {
  readonly strategy?: string;
  readonly seed?: string;
  readonly wait?: number;
  readonly maxTime?: number;
  readonly maxStep?: number;
  readonly memory?: number;
}

/** A tool's function also gets what is no business of a user's. */
export type ToolFunction = (
  context: Parameters<AuditFunction>[0],
  inner: { readonly machine: Machine; readonly system: System },
) => ReturnType<AuditFunction>;

export interface ToolAudit {
  readonly run: ToolFunction;
  readonly timeoutMs: number;
}

/** What the tools around the monkey hand in. Each makes the function of an audit, or throws a `UsageError`. */
export interface AuditTools {
  readonly golden?: (asked: GoldenAuditOptions, here: string) => AuditFunction;
  readonly field?: (asked: FieldAuditOptions, here: string) => ToolAudit;
}

/** What a tool's function may answer, with lines of evidence for the report. */
export interface ExplainedAnswer extends ExecResult {
  readonly details?: readonly string[];
}

function goldenSchema({ ports, here = ".", tools }: Names): z.ZodType<AuditFunction> {
  const asked = keys("a key of a golden audit", {
    file: words,
    sessions: listOf(words).optional(),
    port: oneOf("the name of a port", ports).optional(),
  });
  return shorthand("file", asked).transform(madeBy(tools?.golden, here));
}

function fieldSchema({ here = ".", tools }: Names): z.ZodType<ToolAudit> {
  const asked = keys("a key of a field audit", {
    ...each(["strategy", "seed"], words),
    ...each(["wait", "maxTime", "maxStep"], timeLimit),
    memory: size.optional(),
  });
  return shorthand("strategy", asked).transform(madeBy(tools?.field, here));
}

function madeBy<Wish, Made>(tool: ((asked: Wish, here: string) => Made) | undefined, here: string) {
  return (given: Wish, context: z.RefinementCtx): Made => {
    try {
      return tool?.(given, here) ?? complain(context, "is not available here.");
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return complain(context, `cannot be used: ${error.message.replaceAll("\n", " ")}`);
    }
  };
}

export function auditSchema(system: Names): z.ZodType<Audit> {
  const roles = [...new Set(system.members.map(({ role }) => role))];
  return keys("a key of an audit", {
    name: words,
    summary: text.optional(),
    run: either((value) => typeof value === "function", callback<AuditFunction>(), command).optional(),
    probe: oneOf("a probe", PROBE_NAMES).optional(),
    golden: goldenSchema(system).optional(),
    field: fieldSchema(system).optional(),
    roles: listOf(oneOf("a role", roles)).optional(),
    writesWithin: timeLimit.optional(),
    readsWithin: timeLimit.optional(),
    expect: rule.optional(),
    when: oneOf("a time for an audit", ["eventually", "always"]).optional(),
    overlap: duration.optional(),
    needsQuorum: flag.default(false),
    timeout: timeLimit.optional(),
  }).transform(({ timeout, overlap, writesWithin, readsWithin, golden, field, ...audit }, context): Audit => {
    const { run, probe, expect = "all", when } = audit;
    const withinMs = writesWithin ?? readsWithin;
    const questions = [run, probe, golden, field, writesWithin, readsWithin];
    if (questions.filter((given) => given !== undefined).length !== 1)
      complain(
        context,
        "needs either run or probe, or else one of golden, field, writesWithin and readsWithin.",
      );
    if (field && (when || timeout)) complain(context, "has no meaning here.", [when ? "when" : "timeout"]);
    if (golden || field ? expect !== "all" : !withinMs === !audit.expect)
      complain(context, audit.expect ? "has no meaning here." : "is required.", ["expect"]);
    for (const problem of typeof run === "string" ? placeholderProblems(run, "running", system) : []) {
      complain(context, problem, ["run"]);
    }
    return {
      ...audit,
      run: run ?? golden,
      expect,
      service: withinMs ? { calls: writesWithin ? "writes" : "reads", withinMs } : undefined,
      when: when ?? (expect === "at-most-one" ? "always" : undefined),
      overlapMs: overlap,
      timeoutMs: timeout,
      ...(field && { ...field, validates: true }),
    };
  });
}
