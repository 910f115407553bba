import type { Logger } from "pino";
import { HarnessError } from "../../base/errors.js";
import type { Cluster } from "../../cluster/cluster.js";
import { Topology } from "../../cluster/cluster-view.js";
import type { Node } from "../../cluster/node.js";
import type { Finding } from "../../journal/events.js";
import { Secrets } from "../../journal/secrets.js";
import type { Pattern } from "../../log/pattern.js";
import { warningsAbout } from "../../log/pattern.js";
import { Watcher } from "../../log/watch/watcher.js";
import type { System } from "../../system/model.js";
import { Placeholders } from "../../system/placeholders.js";
import type { Episode } from "../judge/episode.js";
import { serveFenceRequest } from "../judge/fencing.js";
import type { LaunchWrapper, LaunchWrapperClass } from "../launch-wrapper.js";
import { Membership } from "../membership.js";
import { Traffic } from "../workload/traffic.js";
import type { ObservedParts } from "./observations.js";
import { Observations } from "./observations.js";
import { OhDarnLedger } from "./oh-darn-ledger.js";
import { OwedLines } from "./owed-lines.js";
import { ServerWatch } from "./server-watch.js";
import { SignalPatterns } from "./signal-patterns.js";
import { SignalProbes } from "./signal-probes.js";
import { StartOrder } from "./start-order.js";

/** A system on a cluster, with all that watches it. It lasts until the harness has to make a new cluster. */
export interface ObservedCluster extends ObservedParts {
  readonly seen: Observations;
  readonly owed: OwedLines;
  readonly membership: Membership;
  readonly probes: SignalProbes;
  readonly wrappers: readonly LaunchWrapper[];
  /** One for each workload that runs. */
  readonly traffics: readonly Traffic[];
  readonly servers: ServerWatch;
  /** They are taken out of a line before a signature, a template or a pattern is made of it. */
  readonly secrets: Secrets;
  /** The one that is being played, or was last. */
  episode?: Episode;
  /** What came to light between two episodes, and is charged to the next. */
  readonly lateFindings: Finding[];
  readonly ohDarns: OhDarnLedger;
  readonly watcher: Watcher;
  readonly logger: Logger;
  /** Tells the user, once, of each of these patterns that may backtrack without end. */
  vet(patterns: readonly Pattern[]): void;
}

export function observe(
  system: System,
  cluster: Cluster,
  logger: Logger,
  classes: readonly LaunchWrapperClass[] = [],
): ObservedCluster {
  const wrappers = classes.map((Wrapper) => new Wrapper(system, cluster));
  const placeholders = new Placeholders(system, cluster);
  const topology = new Topology<Node>({
    roles: system.roles,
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
  const secrets = new Secrets(system);
  const order = new StartOrder(parts);
  const warned = new Set<string>();
  const episode = (): Episode => {
    if (!observed.episode) throw new HarnessError("nothing is being played");
    return observed.episode;
  };
  seen.onFenceRequest = (asker, target) => {
    const now = episode();
    now.act(serveFenceRequest(now, asker, target)).catch((error: unknown) => now.trouble(error));
  };
  // That life is stuck through no fault of the system. As a casualty it owes nothing, and is started again.
  seen.onClockTrouble = (node, why) => {
    const now = episode();
    now.skip(why, true);
    node.mayFail = true;
    now.act(node.fence()).catch((error: unknown) => now.trouble(error));
  };
  const observed: ObservedCluster = {
    ...parts,
    membership: new Membership(parts, seen, episode, wrappers, order),
    probes: new SignalProbes(parts, seen, order),
    wrappers,
    vet(patterns) {
      for (const warning of warningsAbout(patterns)) {
        if (!warned.has(warning)) cluster.emit("note", warning);
        warned.add(warning);
      }
    },
    seen,
    logger,
    owed: new OwedLines(parts, seen),
    ohDarns: new OhDarnLedger(
      system,
      cluster.store,
      cluster.faults,
      (name) => cluster.named(name)?.mayFail ?? false,
      secrets,
    ),
    traffics: system.chosenWorkloads.map((workload) => new Traffic(parts, workload)),
    secrets,
    servers: new ServerWatch(parts),
    lateFindings: [],
    watcher: new Watcher(cluster.store, () => cluster.flush()),
  };
  cluster.on("misbehaved", (node, message, timedOut) => observed.episode?.blame(node, message, timedOut));
  return observed;
}
