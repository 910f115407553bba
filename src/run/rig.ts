import type { Logger } from "pino";
import type { Cluster } from "../cluster/cluster.js";
import { Topology } from "../cluster/cluster-view.js";
import type { Node } from "../cluster/node.js";
import type { Pattern } from "../log/pattern.js";
import { warningsAbout } from "../log/pattern.js";
import { Watcher } from "../log/watcher.js";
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
  readonly watcher: Watcher;
  readonly logger: Logger;
  /** Tells the user, once, of each of these patterns that may backtrack without end. */
  vet(patterns: readonly Pattern[]): void;
}

export function assembleRig(system: System, cluster: Cluster, logger: Logger): Rig {
  const placeholders = new Placeholders(system, cluster);
  const topology = new Topology<Node>({
    quorum: system.quorum,
    nodes: () => cluster.nodes,
    sideOf: (name) => cluster.faults.sideOf(name),
    lastLeader: () => seen.leadership.leader,
  });
  const parts = {
    system,
    cluster,
    topology,
    placeholders,
    patterns: new SignalPatterns<Node>(system, placeholders, cluster),
  };
  const seen: Observations = new Observations(parts);
  const warned = new Set<string>();
  return {
    ...parts,
    vet(patterns) {
      for (const warning of warningsAbout(patterns)) {
        if (!warned.has(warning)) cluster.emit("note", warning);
        warned.add(warning);
      }
    },
    seen,
    logger,
    owed: new OwedLines(parts, seen),
    ohDarns: new OhDarnLedger(system, cluster.store, cluster.faults),
    watcher: new Watcher(cluster.store, () =>
      cluster.flush().catch((error: unknown) => {
        // Told to the episode directly, as the test that gets the error could swallow it.
        cluster.emit("trouble", error);
        throw error;
      }),
    ),
  };
}
