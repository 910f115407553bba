import { race, TIMED_OUT } from "../deadline.js";
import { formatDuration } from "../duration.js";
import { HarnessError } from "../errors.js";
import type { Audit, Test } from "../system/model.js";
import { keepVigil } from "./auditor.js";
import { checkpoint } from "./checkpoint.js";
import type { IterationDraws } from "./draws.js";
import type { Episode } from "./episode.js";
import { expectLines } from "./expecting.js";
import { NotApplicable } from "./node-handle.js";
import { prepareFor } from "./preparation.js";
import { createContext } from "./test-context.js";

/** One test from its preparation to its last checkpoint. */
export class Iteration {
  readonly targets = new Set<string>();
  readonly prepared: string[] = [];
  /** Set if the test showed that it can never run here. */
  isHopeless = false;

  constructor(
    private readonly episode: Episode,
    private readonly draws: IterationDraws,
  ) {}

  async run(test: Test): Promise<void> {
    const { episode } = this;
    await this.underVigil(episode.rig.system.audits, async () => {
      try {
        await this.runTest(test, "");
      } catch (error) {
        if (!(error instanceof NotApplicable)) throw error;
        this.isHopeless = error.forGood;
        episode.skip(error.message);
        await this.finish([]);
      }
    });
  }

  private async runTest(test: Test, prefix: string): Promise<void> {
    const { episode, draws, targets } = this;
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
        const running = test.run(createContext({ episode, draws, prefix, targets, audits }));
        if ((await race(Promise.resolve(running), episode.limits.test, episode.signal)) === TIMED_OUT) {
          throw new HarnessError(
            `the test ${test.name} was still running after ${formatDuration(episode.limits.test)}`,
          );
        }
      }
      if (test.run || test.audits.length > 0) await this.finish([...test.audits, ...audits]);
    });
    [episode.limits, ohDarns.tests] = [outerLimits, outerTests];
  }

  /** Starts or stops nodes until the test applies. Each of these is judged as a part of the iteration. */
  private async prepare(test: Test): Promise<void> {
    const { episode } = this;
    const { system, cluster, topology, owed } = episode.rig;
    const plan = prepareFor(test, {
      quorum: system.quorum,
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
      await this.finish([]);
    }
  }

  /** The end of a test: judged with its pauses and partitions held, if it left any, and again without. */
  private async finish(audits: readonly Audit[]): Promise<void> {
    const { episode } = this;
    const { cluster, owed } = episode.rig;
    const { faults } = cluster;
    await episode.catchUp();
    const held = faults.active.filter(({ kind }) => kind === "pause" || kind === "partition");
    if (held.length > 0) await checkpoint(episode);
    for (const fault of held) {
      const running = cluster.nodes.filter(
        ({ name, state }) => state !== "down" && fault.nodes.includes(name),
      );
      await expectLines(
        episode,
        running.flatMap((node) => owed.back(node)),
        () => episode.act(fault.undo()),
      );
    }
    await checkpoint(episode, audits);
    faults.recovered();
  }

  private async underVigil(audits: readonly Audit[], work: () => Promise<void>): Promise<void> {
    const { episode } = this;
    const over = new AbortController();
    const until = AbortSignal.any([over.signal, episode.signal]);
    for (const audit of audits.filter(({ when, run }) => when === "always" && run)) {
      keepVigil(episode, audit, until).catch((error: unknown) => episode.trouble(error));
    }
    await work().finally(() => over.abort());
  }
}
