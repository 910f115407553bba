// The keys that only the ssh backend reads.
import { z } from "zod";
import { complain, listOf, text } from "../../base/schema/parts.js";
import type { Path, Problem } from "../../base/schema/source.js";
import { suggest } from "../../base/spelling.js";
import { fillCommand, parseTemplate } from "../../base/template.js";
import type { System } from "../../system/model.js";
import { roleOf } from "../../system/model.js";
import type { Description } from "../../system/schema/system.js";
import type { HostEntry, SshSite } from "./site.js";
import { HOST_HINT, parseHost } from "./site.js";
import { unitName } from "./unit.js";

const OF_A_POWER_CYCLE = ["host", "here"];

/** Hosts as they are written. One text can hold several, joined by commas. */
export const hostList: z.ZodType<string[]> = listOf(text)
  .transform((texts) => texts.flatMap((one) => one.split(",")).map((host) => host.trim()))
  .transform((hosts, context) => {
    const wrong = hosts.find((host) => !parseHost(host));
    if (wrong !== undefined) return complain(context, `has "${wrong}", which is not a host: ${HOST_HINT}.`);
    const labels = hosts.map((host) => parseHost(host)?.label);
    const twice = labels.find((label, at) => labels.indexOf(label) < at);
    return twice ? complain(context, `names ${twice} twice.`) : hosts;
  });

export const unitList: z.ZodType<string[]> = listOf(
  z
    .string()
    .regex(/^\w[\w:@.-]*$/, "is not the name of a unit.")
    .refine(
      (name) => !/\.(socket|target|timer|path|mount|slice|scope)$/.test(name),
      "must be a service, as no other unit has processes to break.",
    )
    .transform(unitName),
).refine((units) => units.length > 0, "must name a unit.");

/** The first hosts get the members, in their order. The others are spare. */
export function resolveSite(system: System, written: readonly string[], powerCycle?: string): SshSite {
  const { roles, members, here, limits } = system;
  const listed = (entry: HostEntry, at: number): SshSite["hosts"][number] => ({
    ...entry,
    units: members[at] ? roleOf(system, members[at]).units : [],
    powerCycle: powerCycle && fillCommand(powerCycle, (name) => (name === "here" ? here : entry.name)),
  });
  return {
    hosts: written.flatMap((host) => parseHost(host) ?? []).map(listed),
    units: [...new Set(roles.flatMap(({ units }) => units))],
    diskBytes: Math.max(...roles.map(({ diskBytes = 0 }) => diskBytes)),
    needsHere: JSON.stringify(system).includes("{here}"),
    bootLimitMs: limits.backend,
  };
}

export function sshProblems({ ssh, members }: System, description: Description): Problem[] {
  const sections = [
    [[], description],
    ...Object.entries(description.roles).map(([name, role]) => [["roles", name], role]),
  ] as [Path, Pick<Description, "unit" | "start">][];
  const problems: Problem[] = sections.flatMap(([at, { unit, start }]) => {
    const path = [...at, "unit"];
    if (unit && start) return { path, message: "cannot stand beside start." };
    return unit && !ssh ? { path, message: "needs the ssh backend." } : [];
  });
  for (const name of parseTemplate(description.powerCycle ?? "").names) {
    const message = `uses {${name}}, which has no value there. ${suggest(name, OF_A_POWER_CYCLE)}`;
    if (!OF_A_POWER_CYCLE.includes(name)) problems.push({ path: ["powerCycle"], message });
  }
  if (ssh && Object.keys(description.aliases).length > 0)
    problems.push({
      path: ["aliases"],
      message: "cannot be given to hosts. Put them into the hosts' own DNS.",
    });
  const count = ssh?.hosts.length ?? members.length;
  if (count === 0)
    problems.push({ path: ["hosts"], message: "are required on the ssh backend, here or as --hosts." });
  else if (count < members.length)
    problems.push({
      path: ["hosts"],
      message: `are ${count}, and each of the ${members.length} nodes needs its own.`,
    });
  return problems;
}
