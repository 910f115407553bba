import { roleOf } from "../../system/system.js";
import type { ObservedCluster } from "./observed-cluster.js";

/** A `logFiles` entry for which no node of its role has ever had a file is a log that nobody has read. */
export function reportAbsentLogFiles({ system, cluster }: ObservedCluster): void {
  for (const role of system.roles) {
    const nodes = cluster.nodes.filter((node) => roleOf(system, node) === role);
    for (const [at, entry] of role.logFiles.entries()) {
      if (nodes.length === 0 || nodes.some((node) => cluster.losses.hasFound(node.name, at))) continue;
      cluster.losses.add(
        `no node ever had a file for the logFiles entry ${entry}, so that log was not read. Correct the entry, or create the file at the start.`,
      );
    }
  }
}
