import { messageOf } from "../errors.js";
import type { Test } from "../system/model.js";
import { ChurnWatch } from "./churn.js";
import { IterationDraws } from "./draws.js";
import { Episode, Halt } from "./episode.js";
import type { Outcome, Phase, RunEvent } from "./events.js";
import { Iteration } from "./iteration.js";
import { checkBoot, drawConditions, excuseUnformed, formCluster, shutDown } from "./lifecycle.js";
import type { Plan } from "./plan.js";
import { isEligible } from "./preparation.js";
import type { Rig } from "./rig.js";

/** So many skips in a row mean that nothing is going to run. */
const MAX_SKIPS_IN_A_ROW = 100;

function spends(test: Test): boolean {
  return test.rebuildAfter || test.steps.some(spends);
}

/** Runs a plan on a rig, from creating the cluster to removing it, and says what happens. */
export class Controller {
  private done = 0;
  /** Whether the last test has asked for a new cluster after it. */
  private isSpent = false;
  private readonly churn: ChurnWatch;

  constructor(
    private readonly rig: Rig,
    private readonly plan: Plan,
    private readonly emit: (event: RunEvent) => void,
    private readonly interrupt: AbortSignal,
  ) {
    rig.cluster.on("note", (text) => emit({ type: "note", text }));
    rig.cluster.on("action", ({ name, life }, action, detail) =>
      emit({ type: "action", action, node: name, life, detail }),
    );
    this.churn = new ChurnWatch(rig);
  }

  /** Trouble from outside the controller's own calls, such as a rejection that a test let go. */
  trouble(error: unknown): void {
    // That is only a test's loose end learning that the test is over.
    if (error instanceof Halt) return;
    const { episode } = this.rig;
    if (episode?.signal.aborted === false) episode.trouble(error);
    else this.emit({ type: "error", message: `an error that nothing caught: ${messageOf(error)}` });
  }

  async run(): Promise<void> {
    const { system, cluster } = this.rig;
    try {
      this.rig.vet([...system.ohDarn, ...system.ignore, ...system.chatter]);
      await cluster.open(this.interrupt);
      await this.rig.roster.reset();
      if (await this.boot("boot")) await this.iterate();
    } catch (error) {
      this.rig.logger.error({ err: error }, "the run cannot go on");
      if (!this.interrupt.aborted) this.emit({ type: "error", message: messageOf(error) });
    }
    await this.cleanUp();
  }

  /** Returns whether tests can run. */
  private async boot(phase: "boot" | "rebuild"): Promise<boolean> {
    let formed = false;
    let sound = false;
    const script = async (episode: Episode): Promise<void> => {
      const conditions = await drawConditions(episode);
      if (conditions) this.emit(conditions);
      await formCluster(episode);
      formed = true;
      await checkBoot(episode);
      sound = true;
    };
    const outcome = await this.playPhase(phase, script, (episode) => formed || excuseUnformed(episode));
    return sound && outcome !== undefined && (outcome.verdict === "pass" || !this.plan.untilFail);
  }

  private async iterate(): Promise<void> {
    const { limit, untilFail, keep } = this.plan;
    const deadline = performance.now() + (limit.durationMs ?? Number.POSITIVE_INFINITY);
    const hasMore = (): boolean => this.done !== limit.iterations && performance.now() < deadline;
    for (let skips = 0; hasMore(); ) {
      const outcome = await this.playNext();
      if (!outcome) break;
      skips = outcome.verdict === "skip" ? skips + 1 : 0;
      if (skips === MAX_SKIPS_IN_A_ROW) {
        this.emit({
          type: "error",
          message: `${skips} tests in a row were skipped, the last because ${outcome.reason}`,
        });
        break;
      }
      // After a failure the cluster's state is in doubt, and nothing that it does next could be judged.
      const isInDoubt = outcome.verdict === "fail" || outcome.verdict === "error";
      if (isInDoubt && (untilFail || !hasMore())) return;
      if ((isInDoubt || this.isSpent) && hasMore() && !(await this.rebuild())) return;
    }
    if (!keep) await this.playPhase("shutdown", shutDown);
  }

  /** Nothing, if there is no next test or the run is interrupted. */
  private async playNext(): Promise<Outcome | undefined> {
    const { scheduler } = this.plan;
    const number = this.done + 1;
    const draws = new IterationDraws(this.plan.draws, number);
    const test = scheduler.next({
      iteration: number,
      draws,
      isEligible: (any) => isEligible(any, this.rig.topology),
    });
    if (!test || this.interrupt.aborted) return undefined;
    this.emit({ type: "begin", iteration: number, test: test.name });
    const episode = this.newEpisode(draws);
    const iteration = new Iteration(episode);
    const outcome = await episode.play(async () => {
      await iteration.run(test);
      await this.churn.afterTest(episode, number, test.name);
    });
    if (!outcome) return undefined;
    this.done = number;
    this.isSpent = spends(test);
    const { targets, prepared } = iteration;
    const { events, after: afterChurn } = this.churn.conclude(
      outcome.findings.length + outcome.errors.length === 0,
    );
    for (const event of events.filter((churn) => churn.iteration < number)) this.emit(event);
    this.emit({
      type: "iteration",
      iteration: number,
      test: test.name,
      targets: [...targets],
      ...outcome,
      prepared,
      afterChurn,
    });
    for (const event of events.filter((churn) => churn.iteration === number)) this.emit(event);
    if (episode.isHopeless && !scheduler.retire(test)) {
      this.emit({
        type: "error",
        message: `the run cannot go on without ${test.name}, which does not apply: ${outcome.reason}`,
      });
    }
    return outcome;
  }

  private async rebuild(): Promise<boolean> {
    await this.rig.cluster.reset();
    await this.rig.roster.reset();
    this.churn.forgetPrevious();
    // What the failed cluster logged as it was killed is no part of the new one's boot.
    this.rig.ohDarns.take();
    return this.boot("rebuild");
  }

  private async playPhase(
    phase: Phase,
    script: (episode: Episode) => Promise<void>,
    review?: (episode: Episode) => void,
  ): Promise<Outcome | undefined> {
    const episode = this.newEpisode(new IterationDraws(this.plan.draws, this.done));
    const outcome = await episode.play(
      () => script(episode),
      () => review?.(episode),
    );
    if (outcome) this.emit({ type: "phase", phase, iteration: this.done, ...outcome });
    return outcome;
  }

  private newEpisode(draws: IterationDraws): Episode {
    this.rig.episode = new Episode(this.rig, draws, this.interrupt);
    return this.rig.episode;
  }

  private async cleanUp(): Promise<void> {
    try {
      for (const text of await this.rig.cluster.close(this.plan.keep)) this.emit({ type: "note", text });
    } catch (error) {
      this.emit({ type: "error", message: `could not clean up: ${messageOf(error)}` });
    }
  }
}
