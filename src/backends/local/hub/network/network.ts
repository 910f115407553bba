import type { MachineSpec } from "../../../backend.js";
import type { WirePeers } from "../../../linux/wire/plumbing.js";
import type { NodeUser } from "../node-user.js";
import type { ProcessTree, TreeLaunch } from "../process-tree.js";

/** What the nodes of a hub are connected by. */
export interface Network {
  /** The hub's own address. */
  readonly ip: string;
  open(): Promise<void>;
  add(spec: MachineSpec, user: NodeUser | undefined): Promise<Site>;
  close(): Promise<void>;
}

/** One node's place on the network. */
export interface Site {
  readonly ip: string;
  readonly ports: readonly number[];
  /** Its network namespace, if it has one of its own. */
  readonly networkFile?: string;
  spawn(launch: TreeLaunch): Promise<ProcessTree>;
  cut(ips: readonly string[]): Promise<void>;
  /** How many packets its cuts have dropped. */
  countCut(): number;
  joinWire(peers: WirePeers): Promise<void>;
  /** Runs a script in its network, and returns the output. */
  run(script: string): Promise<string>;
  dropConnections(): Promise<void>;
  remove(): Promise<void>;
}
