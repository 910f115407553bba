// The keys that place a node among the others: `after`, `aliases` and `volumes`.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Volume } from "../backends/backend.js";
import type { Path, Problem } from "../base/schema/source.js";
import { suggest } from "../base/spelling.js";
import { fillText } from "../base/template.js";
import type { Member } from "./model.js";
import { type Role, roleOf, type System } from "./system.js";

export function aliasesOf({ aliases }: System, { name, role }: Member): string[] {
  return Object.entries(aliases).flatMap(([host, owner]) => (owner === name || owner === role ? host : []));
}

/** With each source as a path on the controller's machine. */
export function volumesOf(
  system: System,
  member: Member,
  volumes = roleOf(system, member).volumes,
): Volume[] {
  const { here, settings } = system;
  const values: Record<string, string> = { ...settings, here, node: member.name, index: `${member.index}` };
  const fill = (template: string): string => fillText(template, (name) => values[name] ?? `{${name}}`);
  return volumes.map(({ source, target, isCopy }) => ({
    ...(isCopy && { isCopy }),
    source: source && resolve(here, fill(source)),
    target: fill(target),
  }));
}

/** The roles that must be ready before this one starts, and those before them. */
export function rolesBefore({ roles }: Pick<System, "roles">, role: Role): Role[] {
  const names = new Set(role.after);
  for (const name of names)
    for (const one of roles.find((any) => any.name === name)?.after ?? []) names.add(one);
  return roles.filter(({ name }) => names.has(name));
}

/** Whether a name under `after` stands for the setup. A role of that name comes first. */
export function isSetup({ roles }: Pick<System, "roles">, name: string): boolean {
  return name === "setup" && !roles.some((role) => role.name === name);
}

export function waitsForSetup(system: Pick<System, "roles">, role: Role): boolean {
  return [role, ...rolesBefore(system, role)].some(({ after }) =>
    after.some((name) => isSetup(system, name)),
  );
}

function missingSources(volumes: readonly Volume[], path: Path): Problem[] {
  return volumes.flatMap(({ source }) =>
    source && !existsSync(source) ? { path, message: `has a source that does not exist: ${source}` } : [],
  );
}

function roleProblems(system: System, role: Role, volumesPath: Path): Problem[] {
  const roleNames = system.roles.map(({ name }) => name);
  const ofAfter = role.after
    .filter((name) => !roleNames.includes(name) && !(isSetup(system, name) && system.setup.length > 0))
    .map((name) => `names "${name}", which is not a role. ${suggest(name, roleNames)}`);
  if (rolesBefore(system, role).includes(role)) ofAfter.push(`makes ${role.name} wait for itself.`);
  const volumes = system.members.flatMap((member) =>
    member.role === role.name ? volumesOf(system, member) : [],
  );
  return [
    ...ofAfter.map((message) => ({ path: ["roles", role.name, "after"], message })),
    ...missingSources(volumes, volumesPath),
  ];
}

export function neighbourhoodProblems(system: System, volumesPathOf: (role: Role) => Path): Problem[] {
  const owners = [...system.roles, ...system.members].map(({ name }) => name);
  return [
    ...system.roles.flatMap((role) => roleProblems(system, role, volumesPathOf(role))),
    ...system.setup.flatMap(({ volumes }, at) =>
      missingSources(volumesOf(system, system.members[0] as Member, volumes), ["setup", at, "volumes"]),
    ),
    ...Object.entries(system.aliases)
      .filter(([, owner]) => !owners.includes(owner))
      .map(([host, owner]) => ({
        path: ["aliases", host],
        message: `names "${owner}", which is not a node or a role. ${suggest(owner, owners)}`,
      })),
  ];
}
