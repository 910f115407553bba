// The run's own network: a bridge on one engine, or an overlay across the engines of a Swarm.

import { HarnessError } from "../../base/errors.js";
import { procFile } from "../../base/proc.js";
import { call } from "./engine/calls.js";
import type { Engine } from "./engine/engine.js";
import type { KnownEngine } from "./engine/traits.js";
import { isPodman } from "./engine/traits.js";
import { ENGINES_VARIABLE } from "./reach/address.js";

/** One of the engines that manages the Swarm which they all belong to. The Swarm is only looked at. */
async function managerOf(engines: readonly KnownEngine[]): Promise<Engine> {
  const refusal = (why: string): HarnessError => new HarnessError(`${ENGINES_VARIABLE}: ${why}`);
  const names = new Map<string, string>();
  for (const { docker, traits } of engines) {
    const [{ name }, id] = [docker.address, traits.Swarm.NodeID];
    if (!id)
      throw refusal(
        `${name} is in no Swarm. Make the engines one, with \`docker swarm init\` and \`docker swarm join\`.`,
      );
    if (names.has(id)) throw refusal(`${names.get(id)} and ${name} are the same engine.`);
    names.set(id, name);
  }
  const manager = engines.find(({ traits }) => traits.Swarm.ControlAvailable)?.docker;
  if (!manager) throw refusal("none of the engines manages the Swarm. Add a manager to the list.");
  const members = await call("list the Swarm's engines", manager.listNodes());
  for (const [id, name] of names) {
    const member = members.find(({ ID }) => ID === id);
    if (!member) throw refusal(`${name} is in another Swarm than ${manager.address.name}.`);
    const state = member.Status?.State;
    if (state !== "ready") throw new HarnessError(`the Swarm holds ${name} to be ${state}, and not ready`);
    if (member.Spec?.Availability === "drain")
      throw refusal(`${name} is drained, so it can join no network.`);
  }
  return manager;
}

/**
 * Returns the address of the network's gateway, if that is on this very machine. The engine or the Swarm chooses
 * the subnet, so that runs which start together cannot take the same.
 */
export async function createNetwork(
  engines: readonly KnownEngine[],
  Name: string,
  Labels: Record<string, string>,
): Promise<string | undefined> {
  const options = { Name, Labels, Internal: true };
  const only = engines.length === 1 ? engines[0] : undefined;
  if (!only) {
    const overlay = { ...options, Driver: "overlay", Attachable: true };
    await call("create an overlay network", (await managerOf(engines)).createNetwork(overlay));
    return undefined;
  }
  // On an internal bridge, Docker's firewall drops multicast and broadcast between the nodes. The sidecars close this one.
  const closed = { Internal: false, Options: { "com.docker.network.bridge.enable_ip_masquerade": "false" } };
  const network = await call(
    "create a network",
    only.docker.createNetwork({ ...options, ...(!isPodman(only.traits) && closed) }),
  );
  // That the address can be bound would prove nothing: another engine, here, may have given out the same.
  if (!procFile("self", "net/dev").includes(`br-${network.id.slice(0, 12)}:`)) return undefined;
  const [addresses] = (await call("inspect the network", network.inspect())).IPAM?.Config ?? [];
  // Some engines name the gateway only once a container is attached. It is the subnet's first address.
  return addresses?.Gateway ?? addresses?.Subnet?.replace(/(\d+)\/\d+$/, (_, last) => `${Number(last) + 1}`);
}
