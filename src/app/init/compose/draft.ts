import { basename } from "node:path";
import type { ImageReader } from "../../../backends/backend-type.js";
import { UsageError } from "../../../base/errors.js";
import { nodeName } from "../../../system/roles.js";
import { DEFAULT_LIMITS } from "../../../system/schema/limits.js";
import { type Draft, type Entry, readyGuess, type Value } from "../draft.js";
import { type Family, familiesOf } from "./families.js";
import { isJob, setupEntries } from "./jobs.js";
import { omissionsOf } from "./omissions.js";
import { type Project, readProject } from "./project.js";
import { type Recipe, recipeOf } from "./recipe.js";
import type { Service } from "./service-schema.js";
import { countOf, needsOf } from "./service-schema.js";

/** Fewer nodes could spare none from a majority. */
const LEAST_FOR_A_QUORUM = 3;

function afterOf(family: Family, families: readonly Family[], project: Project): string[] {
  const { services, notes } = project;
  const needs = family.members.flatMap(({ name }) => needsOf(services.get(name) as Service));
  const needed = families.filter(({ members }) => members.some(({ name }) => needs.includes(name)));
  if (needed.includes(family)) notes.add(`${family.role}: not carried over: the order among its own nodes`);
  const jobs = needs.filter((name) => services.has(name) && isJob(name, project));
  return [
    ...needed.flatMap((other) => (other === family ? [] : other.role)),
    ...(jobs.length > 0 ? ["setup"] : []),
  ];
}

function roleEntries({ role, shared }: Family, after: readonly string[]): Entry[] {
  const { count, image, start, env, check, port, volumes, netAdmin, user } = shared;
  const path = ["roles", role];
  const hasQuorum = count >= LEAST_FOR_A_QUORUM;
  const key = (name: string, value: Value, comment?: string): Entry[] =>
    Object.keys(value).length > 0 || typeof value === "number"
      ? [{ path: [...path, name], value, comment }]
      : [];
  const ready = { run: check ?? "", ...(hasQuorum && { needsQuorum: true }) };
  return [
    ...key("count", count, hasQuorum ? "tests keep a majority up" : undefined),
    ...key("quorum", hasQuorum ? "" : "none", "tests may take all of them down"),
    ...key("after", after, "it starts once these are ready"),
    ...key("image", image),
    ...(user && !netAdmin ? [{ path: [...path, "user"], value: user }] : []),
    ...(netAdmin ? [{ path: [...path, "netAdmin"], value: true }] : []),
    ...key("env", env),
    ...key("volumes", volumes),
    ...key("start", start),
    check
      ? { path: [...path, "signals", "ready"], value: ready, comment: "its health check" }
      : readyGuess(path, port),
  ];
}

/** Compose also gives each container a name such as `shop-db-2`. Those that the project mentions are kept. */
function containerNames(
  families: readonly Family[],
  { name: project, services }: Project,
): [string, string][] {
  const words = new Set(JSON.stringify([...services.values()]).split(/[^\w-]+/));
  return families.flatMap(({ role, members }) =>
    members
      .flatMap(({ name, count }) => Array.from({ length: count }, (_, at) => `${project}-${name}-${at + 1}`))
      .flatMap((host, at): [string, string][] => (words.has(host) ? [[host, nodeName(role, at + 1)]] : [])),
  );
}

function hostEntries(families: readonly Family[], project: Project): Entry[] {
  const aliases = families.flatMap(({ role, members }) =>
    members.flatMap(({ hostNames }, at) => {
      const owner = members.length > 1 ? nodeName(role, at + 1) : role;
      return hostNames.flatMap((host) => (host === nodeName(role, at + 1) ? [] : [[host, owner] as const]));
    }),
  );
  // A name that all the nodes of a role have is the role's.
  const value = Object.fromEntries(
    aliases.map(([host, owner]) => {
      const family = families.find(({ members }) =>
        members.every(({ hostNames }) => hostNames.includes(host)),
      );
      return [host, family?.role ?? owner];
    }),
  );
  Object.assign(value, Object.fromEntries(containerNames(families, project)));
  return Object.keys(value).length > 0
    ? [{ path: ["aliases"], value, comment: "the names by which the services know each other" }]
    : [];
}

/** Compose makes a name of the folder's where the project has none, and so does a description. */
function nameEntries({ name }: Project, here: string): Entry[] {
  const ofFolder = basename(here)
    .toLowerCase()
    .replace(/[^\w-]/g, "");
  return name === ofFolder ? [] : [{ path: ["name"], value: name }];
}

function limitEntries(services: readonly Service[]): Entry[] {
  const longest = (msOf: (service: Service) => number | null | undefined): number =>
    Math.max(0, ...services.map((service) => msOf(service) ?? 0));
  const [startMs, stopMs] = [
    longest((one) => one.healthcheck?.start_period),
    longest((one) => one.stop_grace_period),
  ];
  const seconds = (ms: number): string => `${Math.ceil(ms / 1000)}s`;
  const value = {
    ...(startMs > 0 && {
      boot: seconds(startMs + DEFAULT_LIMITS.boot),
      start: seconds(startMs + DEFAULT_LIMITS.start),
    }),
    ...(stopMs > DEFAULT_LIMITS.stop && { stop: seconds(stopMs) }),
  };
  return Object.keys(value).length > 0 ? [{ path: ["timeout"], value }] : [];
}

/** A description with a role for each service, or for each set of numbered services. */
export async function draftOfCompose(
  files: readonly string[],
  here: string,
  readImage: ImageReader,
  cwd = ".",
): Promise<Draft> {
  const project = readProject(files, here, cwd);
  const { services, notes } = project;
  const [recipes, jobs]: [Recipe[], Recipe[]] = [[], []];
  for (const [name, service] of services) {
    if (countOf(service) === 0) notes.add(`${name}: left out, as it has no replicas.`);
    else (isJob(name, project) ? jobs : recipes).push(await recipeOf(name, project, here, readImage));
  }
  if (recipes.length === 0)
    throw new UsageError([`the project ${project.name} has no service that stays up.`, ...notes].join("\n"));
  const running = recipes.map(({ name }) => services.get(name) as Service);
  const families = familiesOf(recipes);
  const roles = families.map((family) => ({ family, after: afterOf(family, families, project) }));
  // A service that depends on another is rightly unhealthy while a test has that one down.
  const audits = roles.flatMap(({ family: { role, shared }, after }) =>
    shared.check && after.length === 0
      ? { name: `${role} is healthy`, run: shared.check, roles: [role], expect: "all", needsQuorum: true }
      : [],
  );
  return {
    entries: [
      ...nameEntries(project, here),
      ...roles.flatMap(({ family, after }) => roleEntries(family, after)),
      ...setupEntries(jobs, families, project),
      ...project.references.entries,
      ...hostEntries(families, project),
      ...limitEntries(running),
      ...(audits.length > 0 ? [{ path: ["audits"], value: audits, comment: "asked after every test" }] : []),
    ],
    settings: project.references.unfound,
    notes: omissionsOf([...recipes, ...jobs], project),
  };
}
