import Docker from "dockerode";
import { allFinished, poll, within } from "../../deadline.js";
import { HarnessError, messageOf } from "../../errors.js";
import { HARNESS_LIMIT_MS, PING_LIMIT_MS } from "../harness-limits.js";
import type { Leftover } from "../leftovers.js";

const CALL_LIMIT_MS = 60_000;

/** On all that a run creates, with the run's id as its value. */
export const RUN_LABEL = "fuzzy-monkey.run";

/** Beside it, with the identity of the run's controller as its value. */
export const OWNER_LABEL = "fuzzy-monkey.owner";

export const NOT_FOUND = 404;

function httpStatusOf(error: unknown): number | undefined {
  return error instanceof Error && "statusCode" in error ? Number(error.statusCode) : undefined;
}

function engineError(what: string, error: unknown): HarnessError {
  if (error instanceof HarnessError) return error;
  return new HarnessError(
    `Docker could not ${what}: ${messageOf(error)
      .replace(/^\(HTTP code \d+\) .*? - /, "")
      .trim()}`,
  );
}

/** One call to the engine, with a deadline, since a call can hang for ever. `what` completes "could not". */
export async function call<T>(
  what: string,
  request: Promise<T>,
  limitMs = CALL_LIMIT_MS,
  signal?: AbortSignal,
): Promise<T> {
  try {
    return await within(request, limitMs, `Docker's attempt to ${what}`, signal);
  } catch (error) {
    throw engineError(what, error);
  }
}

/** Like `call`, but gives nothing where the engine answers with one of these HTTP statuses. */
export function callUnless<T>(
  statuses: readonly number[],
  what: string,
  request: Promise<T>,
): Promise<T | undefined> {
  const tolerant = request.catch((error: unknown) => {
    if (statuses.includes(httpStatusOf(error) ?? 0)) return undefined;
    throw error;
  });
  return call(what, tolerant);
}

/**
 * Makes a request until the engine stops refusing it in these words. The engine takes a container's pauses from
 * events that come late, so just after one it may hold the container to be as it was before.
 */
export async function despite<T>(refusal: RegExp, request: () => Promise<T>): Promise<T> {
  let answer: Promise<T> | undefined;
  const isAnswered = (): Promise<boolean> => {
    answer = request();
    return answer.then(
      () => true,
      (error: unknown) => !refusal.test(messageOf(error)),
    );
  };
  await poll(isAnswered, HARNESS_LIMIT_MS);
  return answer as Promise<T>;
}

export async function connectEngine(): Promise<Docker> {
  try {
    const docker = new Docker();
    await within(docker.ping(), PING_LIMIT_MS, "its answer");
    return docker;
  } catch (error) {
    throw new HarnessError(
      `no Docker engine answers at ${process.env.DOCKER_HOST || "the default socket"} (${messageOf(error)}). ` +
        "Start one, point DOCKER_HOST at one, or use --backend local.",
    );
  }
}

export async function pingEngine(docker: Docker): Promise<void> {
  await within(docker.ping(), PING_LIMIT_MS, "its answer").catch((error: unknown) => {
    throw new HarnessError(`the Docker engine stopped answering\n${messageOf(error)}`);
  });
}

export async function removeContainer(container: Docker.Container): Promise<void> {
  await callUnless([NOT_FOUND], "remove a container", container.remove({ force: true, v: true }));
}

async function labelled(
  docker: Docker,
  label: string,
): Promise<{
  containers: Docker.ContainerInfo[];
  volumes: Docker.VolumeInspectInfo[];
  networks: Docker.NetworkInspectInfo[];
}> {
  const filters = { label: [label] };
  return {
    containers: await call("list containers", docker.listContainers({ all: true, filters })),
    volumes: (await call("list volumes", docker.listVolumes({ filters }))).Volumes ?? [],
    networks: await call("list networks", docker.listNetworks({ filters })),
  };
}

/** Removes the containers, volumes and network of one run. Returns how many it found. */
export async function removeRun(docker: Docker, runId: string): Promise<number> {
  const gone = [NOT_FOUND];
  const { containers, volumes, networks } = await labelled(docker, `${RUN_LABEL}=${runId}`);
  await allFinished(containers.map(({ Id }) => removeContainer(docker.getContainer(Id))));
  await allFinished([
    ...volumes.map(({ Name }) => callUnless(gone, "remove a volume", docker.getVolume(Name).remove())),
    ...networks.map(({ Id }) => callUnless(gone, "remove the network", docker.getNetwork(Id).remove())),
  ]);
  return containers.length + volumes.length + networks.length;
}

/** The clusters on an engine, of live runs and of dead ones. */
export async function dockerClusters(docker: Docker): Promise<Leftover[]> {
  const owners = new Map<string, string>();
  for (const { Labels } of Object.values(await labelled(docker, OWNER_LABEL)).flat()) {
    const runId = Labels?.[RUN_LABEL];
    if (runId) owners.set(runId, Labels?.[OWNER_LABEL] ?? "");
  }
  return [...owners].map(([runId, owner]) => ({
    runId,
    owner,
    what: "its containers, volumes and network",
    remove: () => removeRun(docker, runId),
  }));
}
