import { z } from "zod";
import type { Audit, AuditRule } from "./model.js";
import { AUDIT_RULES, PROBE_NAMES } from "./model.js";
import type { Names } from "./placeholders.js";
import { placeholderProblems } from "./placeholders.js";
import {
  callback,
  command,
  complain,
  either,
  flag,
  isMap,
  keys,
  listOf,
  oneOf,
  text,
  timeLimit,
  wholeNumber,
  words,
} from "./schema-parts.js";
import type { AuditFunction } from "./test-api.js";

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

export function auditSchema(system: Names): z.ZodType<Audit> {
  const roles = [...new Set(system.members.map(({ role }) => role))];
  return keys("a key of an audit", {
    name: words,
    summary: text.optional(),
    run: either((value) => typeof value === "function", callback<AuditFunction>(), command).optional(),
    probe: oneOf("a probe", PROBE_NAMES).optional(),
    roles: listOf(oneOf("a role", roles)).optional(),
    writesWithin: timeLimit.optional(),
    readsWithin: timeLimit.optional(),
    expect: rule.optional(),
    when: oneOf("a time for an audit", ["eventually", "always"]).optional(),
    needsQuorum: flag.default(false),
    timeout: timeLimit.optional(),
  }).transform(({ timeout, writesWithin, readsWithin, ...audit }, context): Audit => {
    const { run, probe, expect = "all", when } = audit;
    const withinMs = writesWithin ?? readsWithin;
    if ([run, probe, writesWithin, readsWithin].filter((given) => given !== undefined).length !== 1)
      complain(context, "needs either run or probe, or else one of writesWithin and readsWithin.");
    if (!withinMs === !audit.expect)
      complain(context, withinMs ? "has no meaning here." : "is required.", ["expect"]);
    for (const problem of typeof run === "string" ? placeholderProblems(run, "running", system) : []) {
      complain(context, problem, ["run"]);
    }
    return {
      ...audit,
      expect,
      service: withinMs ? { calls: writesWithin ? "writes" : "reads", withinMs } : undefined,
      when: when ?? (expect === "at-most-one" ? "always" : "eventually"),
      timeoutMs: timeout,
    };
  });
}
