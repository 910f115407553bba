import { z } from "zod";
import type { Audit, AuditRule, System } from "./model.js";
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
  oneOf,
  text,
  timeLimit,
  wholeNumber,
  words,
} from "./schema-parts.js";
import type { AuditFunction } from "./test-api.js";

const MAX_ROWS = 1_000_000;

const rule: z.ZodType<AuditRule> = either(
  isMap,
  keys("an expectation", { rows: either(Array.isArray, z.array(text), wholeNumber(0, MAX_ROWS)) }),
  oneOf("an expectation", AUDIT_RULES),
);

/** What audits and tests can refer to in their system. */
export type Referable = Names & Pick<System, "probes">;

export function auditSchema(system: Referable): z.ZodType<Audit> {
  return keys("a key of an audit", {
    name: words,
    summary: text.optional(),
    run: either((value) => typeof value === "function", callback<AuditFunction>(), command).optional(),
    probe: oneOf("a probe", PROBE_NAMES).optional(),
    expect: rule,
    when: oneOf("a time for an audit", ["eventually", "always"]).optional(),
    needsQuorum: flag.default(false),
    timeout: timeLimit.optional(),
  }).transform(({ timeout, ...audit }, context): Audit => {
    const { run, probe, expect, when } = audit;
    if ((run === undefined) === (probe === undefined)) complain(context, "needs either run or probe.");
    for (const problem of typeof run === "string" ? placeholderProblems(run, "running", system) : []) {
      complain(context, problem, ["run"]);
    }
    return {
      ...audit,
      run: probe ? system.probes[probe] : run,
      when: when ?? (expect === "at-most-one" ? "always" : "eventually"),
      timeoutMs: timeout,
    };
  });
}
