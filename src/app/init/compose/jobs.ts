// The services that run to their end, such as the one that forms the cluster. They become the description's `setup`.

import { isDeepStrictEqual } from "node:util";
import type { Entry, Value } from "../draft.js";
import type { Family } from "./families.js";
import { stemOf } from "./families.js";
import type { Project } from "./project.js";
import type { Recipe } from "./recipe.js";
import type { Service } from "./service-schema.js";
import { countOf, needsOf } from "./service-schema.js";

const JOB_NAME =
  /(?:^|[^a-z])(?:init|setup|bootstrap|creat|form|join|seed|migrat|provision|configur)[a-z]*(?:$|[^a-z])/i;

/** Compose has no mark for one, unless another service waits for its end. Otherwise it is told by its looks. */
export function isJob(name: string, { services }: Project): boolean {
  const service = services.get(name) as Service;
  const waits = [...services.values()].flatMap(({ depends_on: needs }) => needs?.[name]?.condition ?? []);
  if (waits.includes("service_completed_successfully")) return true;
  const { restart = "", ports = [], expose = [], healthcheck } = service;
  const isServer =
    ports.length + expose.length > 0 ||
    countOf(service) > 1 ||
    (healthcheck?.test && !healthcheck.disable && healthcheck.test[0] !== "NONE");
  // A cluster's later members often wait for its first, and are numbered like it.
  const isMember = [...services.keys()].some(
    (other) => other !== name && stemOf(other) !== undefined && stemOf(other) === stemOf(name),
  );
  if (
    isServer ||
    isMember ||
    waits.length > 0 ||
    needsOf(service).length === 0 ||
    /^(?:always|unless-stopped)$/.test(restart)
  )
    return false;
  return restart === "no" || JOB_NAME.test(name);
}

/** A service that waits for a job, or for one that does, starts after the setup. */
function followsAJob(name: string, project: Project): boolean {
  return needsOf(project.services.get(name) ?? {}).some(
    (need) => project.services.has(need) && (isJob(need, project) || followsAJob(need, project)),
  );
}

/** Each after the jobs that it needs. */
function inOrder(jobs: readonly Recipe[], { services }: Project): Recipe[] {
  const depthOf = (name: string): number =>
    1 + Math.max(0, ...needsOf(services.get(name) ?? {}).map(depthOf));
  return jobs.toSorted((a, b) => depthOf(a.name) - depthOf(b.name));
}

export function setupEntries(
  jobs: readonly Recipe[],
  families: readonly Family[],
  project: Project,
): Entry[] {
  const { services, notes } = project;
  const checked = families.flatMap(({ members }) =>
    members.flatMap(({ name, check }) => (check ? name : [])),
  );
  let isEarly = true;
  const steps = inOrder(jobs, project).map(({ name, start, image, env, volumes }): Value => {
    const needs = Object.entries(services.get(name)?.depends_on ?? {});
    // A health check that it does not wait for may pass only once it has formed the cluster.
    isEarly &&= needs.some(
      ([need, { condition }]) => condition === "service_started" && checked.includes(need),
    );
    notes.add(`${name}: it seems to run to its end, so it is under setup. If it stays up, make it a role.`);
    for (const [need] of needs)
      if (services.has(need) && !isJob(need, project) && followsAJob(need, project))
        notes.add(
          `${name}: not carried over: its wait for ${need}, which starts only after the whole setup.`,
        );
    const [first] = families as [Family];
    const isApart =
      volumes.length > 0 ||
      !isDeepStrictEqual(image, first.shared.image) ||
      Object.keys(first.shared.env).length > 0;
    return {
      ...{ run: start, waitFor: isEarly ? "start" : "ready" },
      ...(isApart && { image }),
      ...(Object.keys(env).length > 0 && { env }),
      ...(volumes.length > 0 && { volumes }),
    };
  });
  const [only] = steps;
  return only
    ? [{ path: ["setup"], value: steps.length > 1 ? steps : only, comment: "once for each cluster" }]
    : [];
}
