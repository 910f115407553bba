import type { Placement } from "../backends/backend.js";
import type { PreviewStep } from "../backends/backend-type.js";
import { backendsWhere, backendType } from "../backends/index.js";
import { UsageError } from "../base/errors.js";
import { fillCommand, fillText, type Lookup } from "../base/template.js";
import { parseOptions } from "../run/plan/options.js";
import { planRun } from "../run/plan/plan.js";
import { type PlacedMember, Placeholders, UnknownFact } from "../system/placeholders.js";
import { questionFor, roleOf, type System } from "../system/system.js";
import { loadSystemOf } from "./loading.js";

/** A fact, and a peer, are known only in a cluster that runs. They are shown as placeholders. */
function leniently(lookup: Lookup): Lookup {
  return (name) => {
    try {
      return lookup(name);
    } catch (error) {
      if (error instanceof UnknownFact) return `{${name}}`;
      throw error;
    }
  };
}

/** The description's own commands, as they would run in a node. */
function ownSteps(system: System, node: PlacedMember, lookup: Lookup): PreviewStep[] {
  const { commands, probes, evidence, coldStart } = roleOf(system, node);
  const named = (kind: string, all: object): unknown[][] =>
    Object.entries(all).map(([name, command]) => [`${kind} ${name}`, command]);
  return [
    ...Object.entries(commands),
    ...system.setup.map(({ run }) => ["setup", node.index === 1 && run]),
    ["cold start", coldStart?.start],
    ["rank for a cold start", coldStart?.rank],
    ...Object.entries(probes).map(([name, probe]) => [
      `probe ${name}`,
      probe?.way === "run" && probe.question,
    ]),
    ...Object.entries(system.facts).map(([name, fact]) => [`fact ${name}`, "run" in fact && fact.run]),
    ...system.audits.map((audit) => [`audit ${audit.name}`, questionFor(system, audit, node) && audit.run]),
    ...named("evidence", evidence.commands),
  ].flatMap(([what, command]) =>
    typeof command === "string" ? [[`${what}`, fillCommand(command, lookup)]] : [],
  );
}

/** The lines that say what a run with these options would do to its hosts. It only looks at them. */
export async function dryRun(given: unknown): Promise<string[]> {
  const options = parseOptions(given);
  if (options.resume !== undefined) throw new UsageError("--dry-run and --resume cannot be used together.");
  const system = await loadSystemOf(options);
  const preview = await backendType(system.backend).dryRun?.(system);
  if (!preview)
    throw new UsageError(
      `--dry-run is for the ${backendsWhere((type) => type.dryRun).join(" or ")} backend. See what applies with: list`,
    );
  const { tests, inapplicable } = planRun(system, preview.lacks, options);
  const nodes = system.members.map((member, at) => ({
    ...member,
    machine: preview.placements[at] as Placement,
  }));
  const placeholders = new Placeholders(system, { nodes, syslogAddress: preview.syslogAddress });
  const commands = nodes.map((node) => {
    const [{ start, env }, lookup] = [roleOf(system, node), leniently(placeholders.for(node))];
    const filled = Object.entries(env).map(([key, value]) => [key, fillText(value, lookup)]);
    return {
      launch: { command: fillCommand(start, lookup), env: Object.fromEntries(filled) },
      others: ownSteps(system, node, lookup),
    };
  });
  return [
    ...preview.describe(commands),
    "",
    `tests: ${tests.map(({ name }) => name).join(", ") || "none"}`,
    ...inapplicable.map(({ name, reason }) => `not ${name}: ${reason}`),
  ];
}
