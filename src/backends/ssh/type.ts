import { z } from "zod";
import { complain, oneOrList } from "../../base/schema/shapes.js";
import { command, text } from "../../base/schema/values.js";
import { suggest } from "../../base/spelling.js";
import { fillCommand, parseTemplate } from "../../base/template.js";
import type { BackendType, Deployment } from "../backend-type.js";
import { checkProgram } from "../check.js";
import { HOST_HINT, type HostEntry, parseHost, type SshSite, shareHosts } from "./site.js";
import { unitCommand, unitName } from "./unit.js";

const OF_A_POWER_CYCLE = ["host", "here"];

/** Hosts as they are written. One text can hold several, joined by commas. */
const hostList: z.ZodType<string[]> = oneOrList(text)
  .transform((texts) => texts.flatMap((one) => one.split(",")).map((host) => host.trim()))
  .transform((hosts, context) => {
    const wrong = hosts.find((host) => !parseHost(host));
    if (wrong !== undefined) return complain(context, `has "${wrong}", which is not a host: ${HOST_HINT}.`);
    const labels = hosts.map((host) => parseHost(host)?.label);
    const twice = labels.find((label, at) => labels.indexOf(label) < at);
    return twice ? complain(context, `names ${twice} twice.`) : hosts;
  });

const unitList: z.ZodType<string[]> = oneOrList(
  z
    .string()
    .regex(/^\w[\w:@.-]*$/, "is not the name of a unit.")
    .refine(
      (name) => !/\.(socket|target|timer|path|mount|slice|scope)$/.test(name),
      "must be a service, as no other unit has processes to break.",
    )
    .transform(unitName),
).refine((units) => units.length > 0, "must name a unit.");

const powerCycle = command.superRefine((line, context) => {
  for (const name of parseTemplate(line).names.filter((one) => !OF_A_POWER_CYCLE.includes(one)))
    complain(context, `uses {${name}}, which has no value there. ${suggest(name, OF_A_POWER_CYCLE)}`);
});

export const sshKeys = {
  hosts: hostList
    .optional()
    .describe("For `ssh`: a machine for each node, and any spare ones, each as `[USER@]NAME[:PORT][=IPV4]`."),
  powerCycle: powerCycle
    .optional()
    .describe("For `ssh`: run on the controller's machine, it cuts the power of `{host}` and gives it back."),
};

export const sshNodeKeys = {
  unit: unitList
    .transform((names) => ({ names, start: unitCommand(names) }))
    .optional()
    .describe(
      "On `ssh`, instead of `start`: the systemd services that the node is, in the order that they start.",
    ),
};

/** The first hosts get the members, in their order. The others are spare. */
export function siteOf({ hosts = [], powerCycle, ...system }: Deployment): SshSite {
  const { roles, members, here, limits } = system;
  const listed = (entry: HostEntry, at: number): SshSite["hosts"][number] => ({
    ...entry,
    units: roles.find(({ name }) => name === members[at]?.role)?.units ?? [],
    powerCycle: powerCycle && fillCommand(powerCycle, (name) => (name === "here" ? here : entry.name)),
  });
  return {
    hosts: hosts.flatMap((host) => parseHost(host) ?? []).map(listed),
    units: [...new Set(roles.flatMap(({ units }) => units))],
    diskBytes: Math.max(...roles.map(({ diskBytes = 0 }) => diskBytes)),
    needsHere: JSON.stringify(system).includes("{here}"),
    bootLimitMs: limits.backend,
  };
}

export const sshType: BackendType = {
  keys: sshKeys,
  nodeKeys: sshNodeKeys,
  problems({ hosts: { length: count } = [], members, aliases, roles }, pathTo) {
    const tooFew =
      count === 0
        ? "are required on the ssh backend, here or as --hosts."
        : `are ${count}, and each of the ${members.length} nodes needs its own.`;
    const noAliases = "cannot be given to hosts. Put them into the hosts' own DNS.";
    return [
      ...(Object.keys(aliases).length > 0 ? [{ path: ["aliases"], message: noAliases }] : []),
      ...roles.flatMap((role) =>
        role.files.some(({ target }) => target.startsWith("/"))
          ? {
              path: pathTo(role, "files"),
              message:
                "must be in the node's folder on the ssh backend, which leaves a host's own files alone.",
            }
          : [],
      ),
      ...(count < members.length ? [{ path: ["hosts"], message: tooFew }] : []),
    ];
  },
  create: async (system) => (await import("./backend.js")).SshBackend.probe(system && siteOf(system)),
  examine: async () => [
    checkProgram("ssh", "the ssh backend, and engines at ssh:// addresses", "apt install openssh-client"),
  ],
  leftovers: async () => (await import("./record.js")).heldHosts(),
  dryRun: async (system) => (await import("./dry-run.js")).dryRunOn(siteOf(system), system),
  shareHosts: (system, jobs) => shareHosts(siteOf(system), system.members.length, jobs),
};
