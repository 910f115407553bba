// `run --instrument`: each life of each node counts, and each test gets a report of what all counted during it.

import { allFinished } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { Node } from "../../cluster/node.js";
import type { RunEvent, Verdict } from "../../journal/events.js";
import type { LaunchWrapper, LaunchWrapperClass } from "../../run/launch-wrapper.js";
import type { System } from "../../system/system.js";
import { type Counts, SCHEMES } from "../../triage/explain/feedback/sites.js";
import { NodePreload } from "../inject/preload.js";
import { CountCollector, makeSpool } from "./count-collector.js";
import { COUNTERS_PRELOAD } from "./instrument.js";
import type { Orders } from "./orders.js";
import { RunFeedback } from "./run-feedback.js";
import { CountTally } from "./tally.js";

class CountingLives implements LaunchWrapper {
  private readonly collectors = new Map<Node, CountCollector>();
  private readonly preload = new NodePreload(COUNTERS_PRELOAD, makeSpool);
  /** Whether a boot or a recovery has come since the last test. What it counted belongs to no test. */
  private isStale = true;

  constructor(
    private readonly cluster: Cluster,
    private readonly feedback: RunFeedback,
  ) {}

  async prelude(node: Node): Promise<string> {
    const collector = this.collectors.get(node) ?? new CountCollector(node);

    this.collectors.set(node, collector);
    this.isStale = true;
    const { spool, stem } = collector;
    // A test is too short a run for sampling.
    const choice = { schemes: SCHEMES, sample: 1, include: [], exclude: [], root: node.machine.here };
    return this.preload.prelude(node.machine, { ...choice, spool, stem } satisfies Orders);
  }

  async beforeTest(): Promise<void> {
    if (this.isStale) await this.attempt(async () => this.feedback.reach(await this.take()));
  }

  async afterTest(iteration: number, verdict: Verdict): Promise<RunEvent[]> {
    this.isStale = verdict !== "pass";
    // The cluster may be gone, and such a test is in no ranking.
    if (verdict === "error") return [];
    const branches = await this.attempt(async () => {
      const counts = await this.take();
      if (verdict !== "skip") this.feedback.addReport(iteration, verdict, counts);
      return this.feedback.reach(counts);
    });
    return branches ? [{ type: "reached", iteration, branches }] : [];
  }

  private async take(): Promise<Counts> {
    for (const node of this.collectors.keys())
      if (!this.cluster.nodes.includes(node)) this.collectors.delete(node);
    const [tally, collectors] = [new CountTally(), [...this.collectors.values()]];
    await allFinished(collectors.map((collector) => collector.take(tally)));
    for (const text of collectors.flatMap(({ notes }) => notes)) this.note(text);
    if (!collectors.some(({ hasProcesses }) => hasProcesses)) this.note("no node has run a Node.js process");
    const counts = tally.counts();
    for (const id of Object.keys(counts))
      for (const collector of collectors) {
        const json = this.feedback.has(id) ? undefined : await collector.build(id);
        if (json) this.feedback.addBuild(id, json);
      }
    return counts;
  }

  /** Counts that cannot be had change no verdict. */
  private async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    return work().catch((error: unknown) => {
      this.isStale = true;
      this.note(`a test has no report: ${messageOf(error)}`);
      return undefined;
    });
  }

  private note(text: string): void {
    this.cluster.noteOnce(`--instrument: ${text}`);
  }
}

/** The wrapper for each cluster of a run whose reports go into this folder. */
export function countingLives(folder: string, budgetBytes: number): LaunchWrapperClass {
  const feedback = new RunFeedback(folder, budgetBytes);
  return class extends CountingLives {
    constructor(_: System, cluster: Cluster) {
      super(cluster, feedback);
    }
  };
}
