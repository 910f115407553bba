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
export function volumesOf(system: System, member: Member): Volume[] {
  const { here, settings } = system;
  const values: Record<string, string> = { ...settings, here, node: member.name, index: `${member.index}` };
  const fill = (template: string): string => fillText(template, (name) => values[name] ?? `{${name}}`);
  return roleOf(system, member).volumes.map(({ source, target }) => ({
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

function roleProblems(system: System, role: Role, volumesPath: Path): Problem[] {
  const roleNames = system.roles.map(({ name }) => name);
  const ofAfter = role.after
    .filter((name) => !roleNames.includes(name))
    .map((name) => `names "${name}", which is not a role. ${suggest(name, roleNames)}`);
  if (rolesBefore(system, role).includes(role)) ofAfter.push(`makes ${role.name} wait for itself.`);
  const ofVolumes = system.members
    .flatMap((member) => (member.role === role.name ? volumesOf(system, member) : []))
    .flatMap(({ source }) =>
      source && !existsSync(source) ? `has a source that does not exist: ${source}` : [],
    );
  return [
    ...ofAfter.map((message) => ({ path: ["roles", role.name, "after"], message })),
    ...ofVolumes.map((message) => ({ path: volumesPath, message })),
  ];
}

export function neighbourhoodProblems(system: System, volumesPathOf: (role: Role) => Path): Problem[] {
  const owners = [...system.roles, ...system.members].map(({ name }) => name);
  return [
    ...system.roles.flatMap((role) => roleProblems(system, role, volumesPathOf(role))),
    ...Object.entries(system.aliases)
      .filter(([, owner]) => !owners.includes(owner))
      .map(([host, owner]) => ({
        path: ["aliases", host],
        message: `names "${owner}", which is not a node or a role. ${suggest(owner, owners)}`,
      })),
  ];
}
