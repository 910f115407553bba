import { z } from "zod";
import {
  callback,
  command,
  complain,
  flag,
  identifier,
  keys,
  listOf,
  oneOf,
  size,
  text,
  timeLimit,
  wholeNumber,
} from "../../base/schema/parts.js";
import { suggest } from "../../base/spelling.js";
import { KINDS } from "../../history/generators.js";
import { DEFAULT_BUDGET, MODEL_NAMES } from "../../history/operation.js";
import { modelSchema } from "../files/model-source.js";
import type { Workload } from "../model.js";
import type { Names } from "../placeholders.js";
import { placeholderProblems } from "../placeholders.js";

/** The name that chooses no workload. */
export const NO_WORKLOAD = "none";
const [MAX_CLIENTS, MAX_RATE] = [100, 10_000];

export type UnplacedWorkload = Omit<Workload, "file">;

function commandProblems(
  { type, commands = {} }: UnplacedWorkload,
  system: Names,
): [path: string, message: string][] {
  if (!type) return [];
  const { read, required, optional } = KINDS[type];
  const known = [read, ...required, ...optional];
  return [
    ...[read, ...required].flatMap((f): [string, string][] => (commands[f] ? [] : [[f, "is required."]])),
    ...Object.entries(commands).flatMap(([f, template]): [string, string][] => {
      if (!known.includes(f)) return [[f, `is not a function of ${type}. ${suggest(f, known)}`]];
      const own = { key: "", ...(f === "cas" ? { from: "", to: "" } : f !== read && { value: "" }) };
      const problems = placeholderProblems(template, "running", {
        ...system,
        settings: { ...system.settings, ...own },
      });
      if (!template.includes("{key}"))
        problems.push("must use {key}, as keys are retired while the run goes.");
      return problems.map((problem) => [f, problem]);
    }),
  ];
}

export function workloadSchema(system: Names): z.ZodType<UnplacedWorkload> {
  const roles = [...new Set(system.members.map(({ role }) => role))];
  return keys("a key of a workload", {
    name: identifier.refine((name) => name !== NO_WORKLOAD, "is the name that turns workloads off."),
    summary: text.optional(),
    type: oneOf("a type of workload", MODEL_NAMES).optional(),
    client: callback<NonNullable<Workload["client"]>>().optional(),
    commands: z.record(z.string(), command).optional(),
    model: modelSchema.optional(),
    generate: callback<NonNullable<Workload["generate"]>>().optional(),
    roles: listOf(oneOf("a role", roles)).optional(),
    clients: wholeNumber(1, MAX_CLIENTS).default(2),
    rate: wholeNumber(1, MAX_RATE).default(100),
    timeout: timeLimit.default(1000),
    reread: flag.optional(),
    budget: keys("a budget", { time: timeLimit.optional(), memory: size.optional() }).default({}),
  }).transform(({ timeout, budget, model, ...given }, context) => {
    const { type, client, commands, generate } = given;
    const workload: UnplacedWorkload = {
      ...given,
      // The read of a model that the user wrote may change something.
      reread: given.reread ?? type !== undefined,
      hasModel: model !== undefined,
      timeoutMs: timeout,
      budget: { ms: budget.time ?? DEFAULT_BUDGET.ms, bytes: budget.memory ?? DEFAULT_BUDGET.bytes },
    };
    if (!client === !commands) complain(context, "needs either client or commands.");
    if (type ? generate : !(generate && model && client))
      complain(context, "needs either a type, or a client with generate and model.");
    for (const [f, message] of commands ? commandProblems(workload, system) : [])
      complain(context, message, ["commands", f]);
    return workload;
  });
}
