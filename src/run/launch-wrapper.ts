import type { Cluster } from "../cluster/cluster.js";
import type { Node } from "../cluster/node.js";
import type { RunEvent, Verdict } from "../journal/events.js";
import type { System } from "../system/system.js";
import type { Allowance } from "./allowance.js";

/** Where a wrapper puts what it has of one node after a failure. */
export interface Keeping {
  readonly folder: string;
  readonly allowance: Allowance;
  /** The files in `folder` that can be played back. */
  readonly kept: string[];
  miss(what: string, why: string): void;
}

/** A tool that goes into each life of each node. It lasts as long as one cluster. */
export interface LaunchWrapper {
  /** Shell lines that come just before the node's `start`, and before none of its other commands. */
  prelude(node: Node, episode: object): Promise<string>;
  /** Saves what it has of the lives that had a part in this episode. */
  keep?(node: Node, episode: object, keeping: Keeping): Promise<void>;
  /** Neither of these may reject. What the second returns goes on record before the test's verdict. */
  beforeTest?(): Promise<void>;
  afterTest?(iteration: number, verdict: Verdict): Promise<readonly RunEvent[]>;
}

export type LaunchWrapperClass = new (system: System, cluster: Cluster) => LaunchWrapper;
