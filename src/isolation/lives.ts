// `run --instrument`: each life of each node counts, and each test gets a report of what all counted during it.
import { readFileSync } from "node:fs";
import { requireOption } from "../capture/orders.js";
import type { Cluster } from "../cluster/cluster.js";
import type { Node } from "../cluster/node.js";
import { allFinished } from "../deadline.js";
import { messageOf } from "../errors.js";
import type { RunEvent, Verdict } from "../run/events.js";
import type { LaunchWrapper, LaunchWrapperClass } from "../run/launch-wrapper.js";
import { quote } from "../shell-words.js";
import type { System } from "../system/model.js";
import type { Counts } from "../triage/explain/feedback/sites.js";
import { SCHEMES } from "../triage/explain/feedback/sites.js";
import { Harvest } from "./harvest.js";
import type { Orders } from "./orders.js";
import { ORDERS_VARIABLE } from "./orders.js";
import { PRELOAD } from "./preload-file.js";
import { RunFeedback } from "./run-feedback.js";
import { CountTally } from "./tally.js";

const MOST_NOTES = 20;

class CountingLives implements LaunchWrapper {
  private readonly harvests = new Map<Node, Harvest>();
  private readonly noted = new Set<string>();
  /** Whether a boot or a recovery has come since the last test. What it counted belongs to no test. */
  private isStale = true;

  constructor(
    private readonly cluster: Cluster,
    private readonly feedback: RunFeedback,
  ) {}

  async prelude(node: Node): Promise<string> {
    const harvest = this.harvests.get(node) ?? new Harvest(node);
    if (!this.harvests.has(node)) await harvest.equip(readFileSync(PRELOAD, "utf8"));
    this.harvests.set(node, harvest);
    this.isStale = true;
    const { spool, stem, preload } = harvest;
    // A test is too short a run for sampling.
    const choice = { schemes: SCHEMES, sample: 1, include: [], exclude: [], root: node.machine.here };
    const orders = JSON.stringify({ ...choice, spool, stem } satisfies Orders);
    return `export ${ORDERS_VARIABLE}=${quote(orders)} NODE_OPTIONS=${quote(requireOption(preload))}" \${NODE_OPTIONS:-}"\n`;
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
    for (const node of this.harvests.keys())
      if (!this.cluster.nodes.includes(node)) this.harvests.delete(node);
    const [tally, harvests] = [new CountTally(), [...this.harvests.values()]];
    await allFinished(harvests.map((harvest) => harvest.take(tally)));
    for (const text of harvests.flatMap(({ notes }) => notes)) this.note(text);
    if (!harvests.some(({ hasProcesses }) => hasProcesses)) this.note("no node has run a Node.js process");
    const counts = tally.counts();
    for (const id of Object.keys(counts))
      for (const harvest of harvests) {
        const json = this.feedback.has(id) ? undefined : await harvest.build(id);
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
    if (this.noted.has(text) || this.noted.size >= MOST_NOTES) return;
    this.noted.add(text);
    this.cluster.emit("note", `--instrument: ${text}`);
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
