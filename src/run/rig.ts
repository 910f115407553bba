import type { Logger } from "pino";
import type { Cluster } from "../cluster/cluster.js";
import { Topology } from "../cluster/cluster-view.js";
import type { Node } from "../cluster/node.js";
import { LogWatcher } from "../log/watcher.js";
import type { System } from "../system/model.js";
import { Placeholders } from "../system/placeholders.js";
import type { ObservedParts } from "./observations.js";
import { Observations } from "./observations.js";
import { OhDarnLedger } from "./oh-darn-ledger.js";
import { OwedLines } from "./owed-lines.js";
import { SignalPatterns } from "./signal-patterns.js";

/** A system on a cluster, with all that watches it. It lasts the whole run. */
export interface Rig extends ObservedParts {
  readonly seen: Observations;
  readonly owed: OwedLines;
  readonly ohDarns: OhDarnLedger;
  readonly watcher: LogWatcher;
  readonly logger: Logger;
}

export function assembleRig(system: System, cluster: Cluster, logger: Logger): Rig {
  const placeholders = new Placeholders(system, cluster);
  const topology = new Topology<Node>({
    quorum: system.quorum,
    nodes: () => cluster.nodes,
    sideOf: (name) => cluster.faults.sideOf(name),
    lastLeader: () => seen.leader,
  });
  const parts = {
    system,
    cluster,
    topology,
    placeholders,
    patterns: new SignalPatterns(system, placeholders),
  };
  const seen: Observations = new Observations(parts);
  return {
    ...parts,
    seen,
    logger,
    owed: new OwedLines(parts, seen),
    ohDarns: new OhDarnLedger(system, cluster.store, cluster.faults),
    watcher: new LogWatcher(cluster.store, () => cluster.flush()),
  };
}
