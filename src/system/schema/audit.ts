import { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { complain, each, either, isMap, keys, keysOf, listOf, shorthand } from "../../base/schema/shapes.js";
import {
  callback,
  command,
  duration,
  flag,
  oneOf,
  size,
  text,
  timeLimit,
  wholeNumber,
  words,
} from "../../base/schema/values.js";
import type { Audit, AuditRule, ToolAudit } from "../model.js";
import { AUDIT_RULES, PROBES } from "../names.js";
import type { AuditFunction } from "../node-api.js";
import { type Names, placeholderProblems } from "../placeholders.js";

const MAX_ROWS = 1_000_000;

const resources = listOf(words)
  .refine((names) => names.length > 0, "must name a resource.")
  .optional();

const rule: z.ZodType<AuditRule> = either(
  isMap,
  keys("an expectation", {
    rows: either(Array.isArray, z.array(text), wholeNumber(0, MAX_ROWS))
      .optional()
      .describe("Each node prints so many lines, or just these."),
    onePlace: resources.describe("Each of these runs on exactly one node."),
    together: resources.describe("These run on the same node."),
    apart: resources.describe("No two of these run on the same node."),
  }).transform((given, context) => {
    const [only, ...more] = Object.entries(given).filter(([, value]) => value !== undefined);
    if (!only || more.length > 0)
      return complain(context, "needs one of rows, onePlace, together and apart.");
    return Object.fromEntries([only]) as AuditRule;
  }),
  oneOf("an expectation", AUDIT_RULES),
);

function goldenSchema({ ports, here = ".", tools }: Names): z.ZodType<AuditFunction> {
  const asked = keys("a key of a golden audit", {
    file: words.describe("The golden file."),
    sessions: listOf(words).optional().describe("Only these of its sessions."),
    port: oneOf("the name of a port", ports).optional().describe("The name of the port to talk to."),
  });
  return shorthand("file", asked).transform(madeBy(tools?.golden, here));
}

function fieldSchema({ here = ".", tools }: Names): z.ZodType<ToolAudit> {
  const asked = keys("a key of a field audit", {
    ...each(
      { strategy: "The strategy, by its name or its file.", seed: "Makes the same choices again." },
      words,
    ),
    ...each(
      {
        wait: "How long to wait for a snapshot.",
        maxTime: "How long to explore.",
        maxStep: "How long one step may take.",
      },
      timeLimit,
    ),
    memory: size.optional().describe("How much memory a copy of the node may take."),
  });
  return shorthand("strategy", asked).transform(madeBy(tools?.field, here));
}

function madeBy<Given, Made>(tool: ((asked: Given, here: string) => Made) | undefined, here: string) {
  return (given: Given, context: z.RefinementCtx): Made => {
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
    name: words.describe("Names it in reports and under `bank`."),
    summary: text.optional().describe("What it checks, in one sentence."),
    run: either((value) => typeof value === "function", callback<AuditFunction>("AuditFunction"), command)
      .optional()
      .describe("Asked on every running node."),
    probe: oneOf("a probe", keysOf(PROBES))
      .optional()
      .describe("Instead of `run`: ask the system's probe of this name."),
    golden: goldenSchema(system)
      .optional()
      .describe(
        "Instead of `run`: a golden file, whose sessions each node must answer as they were recorded.",
      ),
    field: fieldSchema(system)
      .optional()
      .describe("Instead of `run`: the strategy by which each node explores from its state after a test."),
    roles: listOf(oneOf("a role", roles)).optional().describe("Ask only the nodes of these roles."),
    writesWithin: timeLimit
      .optional()
      .describe("Instead of `run`: with a quorum up, the workload's writes never stop for longer than this."),
    readsWithin: timeLimit.optional().describe("The same for its reads."),
    expect: rule.optional().describe("What the nodes' answers must be."),
    when: oneOf("a time for an audit", ["eventually", "always"])
      .optional()
      .describe("Whether it must only come true, or must never be false."),
    overlap: duration.optional().describe("In place of the system's `overlap`."),
    interval: timeLimit.optional().describe("The least time between two questions to one node."),
    whenDown: flag.optional().describe("Also ask the machine of a node whose process is dead."),
    needsQuorum: flag.default(false).describe("Ask only the nodes that have a quorum."),
    timeout: timeLimit.optional().describe("How long it may take to come true."),
  }).transform(
    ({ timeout, overlap, interval, writesWithin, readsWithin, golden, field, ...audit }, context): Audit => {
      const { run, probe, expect = "all", when } = audit;
      const withinMs = writesWithin ?? readsWithin;
      const questions = [run, probe, golden, field, writesWithin, readsWithin];
      if (questions.filter((given) => given !== undefined).length !== 1)
        complain(
          context,
          "needs either run or probe, or else one of golden, field, writesWithin and readsWithin.",
        );
      if ((audit.whenDown || interval) && typeof run !== "string" && !probe)
        complain(context, "is only for a command or a probe.", [interval ? "interval" : "whenDown"]);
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
        intervalMs: interval,
        timeoutMs: timeout,
        ...(field && { ...field, validates: true }),
      };
    },
  );
}
