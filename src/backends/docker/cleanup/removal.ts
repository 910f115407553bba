import type Docker from "dockerode";
import { allFinished, poll } from "../../../base/deadline.js";
import { HarnessError, messageOf } from "../../../base/errors.js";
import type { Leftover } from "../../backend-type.js";
import { HARNESS_LIMIT_MS } from "../../harness-limits.js";
import { call, callUnless, NOT_FOUND } from "../engine/calls.js";
import { Engine, OWNER_LABEL, RUN_LABEL } from "../engine/engine.js";
import { engineAddresses } from "../reach/address.js";

export async function removeContainer(container: Docker.Container): Promise<void> {
  await callUnless([NOT_FOUND], "remove a container", container.remove({ force: true, v: true }));
}

export async function removeVolume(docker: Docker, name: string): Promise<void> {
  await callUnless([NOT_FOUND], "remove a volume", docker.getVolume(name).remove());
}

function networksOf(docker: Docker, label: string): Promise<Docker.NetworkInspectInfo[]> {
  return call("list networks", docker.listNetworks({ filters: { label: [label] } }));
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
    networks: await networksOf(docker, label),
  };
}

function removeNetwork(docker: Docker, id: string): Promise<unknown> {
  return callUnless([NOT_FOUND], "remove the network", docker.getNetwork(id).remove());
}

/** A Swarm learns only after a while that the containers have left, and its workers that the network has. */
async function removeOverlay(engines: readonly Engine[], label: string): Promise<void> {
  let refusals: string[] = [];
  const isGoneFrom = async (docker: Engine): Promise<boolean> => {
    const networks = await networksOf(docker, label);
    for (const { Id } of networks)
      await removeNetwork(docker, Id).catch((error) => refusals.push(messageOf(error)));
    return networks.length === 0;
  };
  const isGone = async (): Promise<boolean> => {
    refusals = [];
    return (await allFinished(engines.map(isGoneFrom))).every(Boolean);
  };
  if (!(await poll(isGone, HARNESS_LIMIT_MS)))
    throw new HarnessError(refusals.join("\n") || "Docker could not remove the network");
}

/**
 * Removes the containers, volumes and network of one run, and returns how many it found. An engine that is
 * away makes it fail, but only once the others are rid of the run's containers.
 */
export async function removeRun(engines: readonly Engine[], runId: string): Promise<number> {
  const label = `${RUN_LABEL}=${runId}`;
  let hasOverlay = false;
  const removeFrom = async (docker: Engine): Promise<number> => {
    await docker.checkAlive();
    await docker.stopCreating();
    const { containers, volumes, networks } = await labelled(docker, label);
    // Podman refuses to remove a container whose network or processes another still shares.
    const turnOf = ({ Names }: Docker.ContainerInfo): number =>
      Names.some((name) => name.endsWith(".tracer"))
        ? 0
        : Names.some((name) => name.endsWith("-sidecar"))
          ? 2
          : 1;
    for (const group of [0, 1, 2].map((turn) => containers.filter((one) => turnOf(one) === turn)))
      await allFinished(group.map(({ Id }) => removeContainer(docker.getContainer(Id))));
    const bridges = networks.filter(({ Scope }) => Scope !== "swarm");
    hasOverlay ||= bridges.length < networks.length;
    await allFinished([
      ...volumes.map(({ Name }) => removeVolume(docker, Name)),
      ...bridges.map(({ Id }) => removeNetwork(docker, Id)),
    ]);
    return containers.length + volumes.length + networks.length;
  };
  const counts = await allFinished(engines.map(removeFrom));
  if (hasOverlay) await removeOverlay(engines, label);
  return counts.reduce((sum, count) => sum + count, 0);
}

/** The clusters on the user's engines, of live runs and of dead ones. `say` hears of an engine that is away. */
export async function dockerClusters(say: (line: string) => void): Promise<Leftover[]> {
  const greetings = engineAddresses().map((address) =>
    Engine.at(address)
      .greet()
      .catch(() => say(`no Docker engine answers at ${address.name}, so no clusters were looked for there`)),
  );
  const engines = (await Promise.all(greetings)).filter((engine) => engine instanceof Engine);
  const hangUp = (): void => {
    for (const engine of engines) engine.hangUp();
  };
  const found = await allFinished(engines.map((engine) => labelled(engine, OWNER_LABEL))).finally(hangUp);
  const owners = new Map<string, string>();
  for (const { Labels } of found.flatMap((things) => Object.values(things).flat())) {
    const runId = Labels?.[RUN_LABEL];
    if (runId) owners.set(runId, Labels?.[OWNER_LABEL] ?? "");
  }
  return [...owners].map(([runId, owner]) => ({
    runId,
    owner,
    what: "its containers, volumes and network",
    remove: () => removeRun(engines, runId).finally(hangUp),
  }));
}
