import { race, TIMED_OUT } from "../deadline.js";
import { formatDuration } from "../duration.js";
import { HarnessError } from "../errors.js";
import type { Audit, Test } from "../system/model.js";
import { NotApplicable } from "./acting.js";
import { askingAudits, keepVigil } from "./auditor.js";
import type { Episode } from "./episode.js";
import { expectLines } from "./expecting.js";
import { prepareFor } from "./preparation.js";
import { finish } from "./recovery.js";
import { createContext } from "./test-context.js";

/** One test from its preparation to its last checkpoint. */
export class Iteration {
  readonly targets = new Set<string>();
  readonly prepared: string[] = [];

  constructor(private readonly episode: Episode) {}

  async run(test: Test): Promise<void> {
    const { episode } = this;
    await this.underVigil(episode.rig.system.audits, async () => {
      try {
        await this.runTest(test, "");
      } catch (error) {
        if (!(error instanceof NotApplicable)) throw error;
        episode.skip(error.message, error.forGood);
        await finish(episode, []);
      }
    });
  }

  private async runTest(test: Test, prefix: string): Promise<void> {
    const { episode, targets } = this;
    const { ohDarns } = episode.rig;
    await this.prepare(test);
    const [outerLimits, outerTests] = [episode.limits, ohDarns.tests];
    episode.limits = { ...outerLimits, ...test.limits };
    ohDarns.tests = [...outerTests, test];
    const audits: Audit[] = [];
    await this.underVigil(test.audits, async () => {
      for (const [at, step] of test.steps.entries())
        await this.runTest(step, `${prefix}${at + 1}.${step.name}/`);
      if (test.run) {
        const running = test.run(createContext({ episode, prefix, targets, audits }));
        if ((await race(Promise.resolve(running), episode.limits.test, episode.signal)) === TIMED_OUT) {
          throw new HarnessError(
            `the test ${test.name} was still running after ${formatDuration(episode.limits.test)}`,
          );
        }
      }
      if (test.run || test.audits.length > 0) await finish(episode, [...test.audits, ...audits]);
    });
    [episode.limits, ohDarns.tests] = [outerLimits, outerTests];
  }

  /** Starts or stops nodes until the test applies. Each of these is judged as a part of the iteration. */
  private async prepare(test: Test): Promise<void> {
    const { episode } = this;
    const { system, cluster, topology, owed } = episode.rig;
    const plan = prepareFor(test, {
      roles: system.roles,
      nodes: cluster.nodes,
      leader: topology.leader?.name,
    });
    if (!plan)
      throw new NotApplicable(`the cluster cannot be brought into a state where ${test.name} applies`, false);
    for (const node of cluster.nodes) {
      const [starts, stops] = [plan.start.includes(node.name), plan.stop.includes(node.name)];
      if (!starts && !stops) continue;
      this.prepared.push(`${starts ? "start" : "stop"} ${node.name}`);
      const act = (): Promise<unknown> =>
        episode.act<unknown>(starts ? node.start() : node.stop(episode.limits.stop));
      await expectLines(episode, starts ? owed.back(node) : owed.gone(node), act);
      await finish(episode, []);
    }
  }

  private async underVigil(audits: readonly Audit[], work: () => Promise<void>): Promise<void> {
    const { episode } = this;
    const over = new AbortController();
    const until = AbortSignal.any([over.signal, episode.signal]);
    for (const audit of askingAudits(episode, audits).filter(({ when }) => when === "always")) {
      keepVigil(episode, audit, until).catch((error: unknown) => episode.trouble(error));
    }
    await work().finally(() => over.abort());
  }
}
