import Docker from "dockerode";
import { within } from "../../deadline.js";
import { HarnessError, messageOf } from "../../errors.js";

const CALL_LIMIT_MS = 60_000;
const PING_LIMIT_MS = 10_000;

/** On all that a run creates, with the run's id as its value. */
export const RUN_LABEL = "fuzzy-monkey.run";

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

export async function removeContainer(container: Docker.Container): Promise<void> {
  await callUnless([NOT_FOUND], "remove a container", container.remove({ force: true, v: true }));
}

/** Removes the containers, volumes and network of one run. Returns how many it found. */
export async function removeRun(docker: Docker, runId: string): Promise<number> {
  const filters = { label: [`${RUN_LABEL}=${runId}`] };
  const gone = [NOT_FOUND];
  const containers = await call("list containers", docker.listContainers({ all: true, filters }));
  await Promise.all(containers.map(({ Id }) => removeContainer(docker.getContainer(Id))));
  const volumes = (await call("list volumes", docker.listVolumes({ filters }))).Volumes ?? [];
  const networks = await call("list networks", docker.listNetworks({ filters }));
  await Promise.all([
    ...volumes.map(({ Name }) => callUnless(gone, "remove a volume", docker.getVolume(Name).remove())),
    ...networks.map(({ Id }) => callUnless(gone, "remove the network", docker.getNetwork(Id).remove())),
  ]);
  return containers.length + volumes.length + networks.length;
}
