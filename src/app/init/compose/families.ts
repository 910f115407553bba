// Services such as db1, db2 and db3 are the nodes of one role, which is what gives them a quorum.
import { quote } from "../../../base/shell-words.js";
import { nodeName } from "../../../system/roles.js";
import { roleName } from "../../../system/schema/system.js";
import type { Recipe } from "./recipe.js";

const NUMBERED = /^(.*?[a-z])(?:[-_.]?\d+|[-_.][a-z])$/i;

/** What is left of a name such as `db1` or `db-a` without its number. */
export function stemOf(name: string): string | undefined {
  return NUMBERED.exec(name)?.[1];
}

/** A role, with one recipe for all of its nodes or one for each. */
export interface Family {
  readonly role: string;
  readonly members: readonly Recipe[];
  /** What holds for them all, with placeholders where they differ. */
  readonly shared: Pick<
    Recipe,
    "count" | "image" | "start" | "env" | "check" | "port" | "volumes" | "netAdmin" | "user"
  >;
}

/** One template for the text of each node in turn, if they differ only in the node's name or number. */
function templateFor(
  texts: readonly (string | undefined)[],
  role: string,
  isFirstRole: boolean,
): string | undefined {
  if (texts.every((text) => text === texts[0])) return texts[0];
  const parts = texts.map((text) => text?.split(/(\d+)/) ?? []);
  const stem = nodeName(role, 1).slice(0, -1);
  if (parts.some(({ length }) => length !== parts[0]?.length)) return undefined;
  let template = "";
  for (const [at, part] of (parts[0] ?? []).entries()) {
    if (parts.every((own) => own[at] === part)) template += part;
    // A part of the name of a setting.
    else if (/\{[\w-]*$/.test(template)) return undefined;
    else if (!parts.every((own, number) => own[at] === `${number + 1}`)) return undefined;
    else if (template.endsWith(stem)) template = `${template.slice(0, -stem.length)}{node}`;
    else if (isFirstRole) template += "{index}";
    else return undefined;
  }
  // Next to a brace, a dollar or a backslash, a placeholder would be read as something else.
  return /[{$%\\]\{(?:node|index)\}|\\[pPu]\{(?:node|index)\}/.test(template) ? undefined : template;
}

/** Nothing, if their users differ, or their mounts by more than a placeholder can say. */
function share(members: readonly Recipe[], role: string, isFirstRole: boolean): Family["shared"] | undefined {
  const [first] = members as [Recipe];
  if (members.length === 1) return first;
  const template = (textOf: (member: Recipe) => string | undefined): string | undefined =>
    templateFor(members.map(textOf), role, isFirstRole);
  const volumes = template((member) => member.volumes.join("\0"));
  if (volumes === undefined || members.some(({ user }) => user !== first.user)) return undefined;
  const keys = [...new Set(members.flatMap(({ env }) => Object.keys(env)))];
  const env = keys.flatMap((key) => {
    const value = template((member) => member.env[key]);
    return value === undefined ? [] : [[key, value] as const];
  });
  const exportsOf = (member: Recipe): string =>
    Object.entries(member.env)
      .flatMap(([key, value]) =>
        env.some(([shared]) => shared === key) ? [] : `export ${key}=${quote(value)}; `,
      )
      .join("");
  const command = (of: (member: Recipe) => string): string => {
    const branches = members.map(
      (member, at) => `${nodeName(role, at + 1)}) ${exportsOf(member)}${of(member)}\n  ;;\n`,
    );
    return template((member) => exportsOf(member) + of(member)) ?? `case {node} in\n${branches.join("")}esac`;
  };
  return {
    count: members.length,
    image: first.image,
    user: first.user,
    netAdmin: members.some(({ netAdmin }) => netAdmin),
    env: Object.fromEntries(env),
    start: command(({ start }) => start),
    check: members.some(({ check }) => check) ? command(({ check }) => check ?? "true") : undefined,
    port: members.every(({ port }) => port === first.port) ? first.port : undefined,
    volumes: volumes.split("\0").filter(Boolean),
  };
}

/** A role's name must end in a letter, and its nodes must not take the names of other services. */
function freeName(
  wanted: string,
  members: readonly Recipe[],
  all: readonly Recipe[],
  taken: readonly Family[],
): string {
  const stem =
    wanted
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .replace(/^[^a-z]+/, "")
      .slice(0, 22) || "service";
  const others = all.flatMap((recipe) => (members.includes(recipe) ? [] : recipe.hostNames));
  const isFree = (role: string): boolean =>
    roleName.safeParse(role).success &&
    role !== "setup" &&
    !taken.some((family) => nodeName(family.role, 1) === nodeName(role, 1)) &&
    !others.some((host) => host.replace(/\d+$/, "1") === nodeName(role, 1)) &&
    // Counted from 0, db1 would be the name of the first node and of the second service.
    members.every(({ hostNames }, at) =>
      hostNames.every((host) =>
        members.every((_, other) => other === at || host !== nodeName(role, other + 1)),
      ),
    );
  for (let tries = 0; ; tries++) {
    const role = tries === 0 ? stem : `${stem.replace(/-$/, "")}-${tries === 1 ? "" : tries}node`;
    if (isFree(role)) return role;
  }
}

/** The largest comes first, as that is the role whose nodes `{index}` counts. */
export function familiesOf(recipes: readonly Recipe[]): Family[] {
  const groups = new Map<string, Recipe[]>();
  for (const recipe of recipes) {
    const stem = recipe.count === 1 && stemOf(recipe.name);
    const key = stem ? JSON.stringify([stem, recipe.image]) : recipe.name;
    groups.set(key, [...(groups.get(key) ?? []), recipe]);
  }
  const size = (group: readonly Recipe[]): number => group.reduce((sum, { count }) => sum + count, 0);
  const families: Family[] = [];
  const add = (members: readonly Recipe[]): void => {
    const name = members[0]?.name ?? "";
    const role = freeName(members.length > 1 ? (stemOf(name) ?? name) : name, members, recipes, families);
    const shared = share(members, role, families.length === 0);
    if (shared) families.push({ role, members, shared });
    else for (const member of members) add([member]);
  };
  for (const group of [...groups.values()].sort((a, b) => size(b) - size(a)))
    add(group.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })));
  return families;
}
