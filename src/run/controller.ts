import { messageOf } from "../errors.js";
import type { Test } from "../system/model.js";
import { withSteps } from "../system/model.js";
import { IterationDraws } from "./draws.js";
import { Halt } from "./episode.js";
import type { Judged } from "./events.js";
import { Iteration } from "./iteration.js";
import { LineCensus } from "./line-census.js";
import type { ControllerParts } from "./phases.js";
import { Phases } from "./phases.js";
import { isEligible } from "./preparation.js";
import type { Rig } from "./rig.js";
import { numberOf, WHOLE } from "./shard.js";
import { classify } from "./signature.js";
import { hasRoomFor } from "./summary.js";
import { wentWrong } from "./verdict.js";

/** So many skips in a row mean that nothing is going to run. */
const MAX_SKIPS_IN_A_ROW = 100;
/** The reason to interrupt a run with, if its cluster is of no interest even with `--keep`. */
export const DISMISSED = new Error("the run is no longer needed");

/** Runs a plan, from creating the cluster to removing it, and says what happens. */
export class Controller {
  private readonly phases: Phases;
  private readonly census = new LineCensus();

  constructor(private readonly parts: ControllerParts) {
    this.phases = new Phases(parts);
  }

  private get rig(): Rig {
    return this.parts.stage.rig;
  }

  /** Trouble from outside the controller's own calls, such as a rejection that a test let go. */
  trouble(error: unknown): void {
    // That is only a test's loose end learning that the test is over.
    if (error instanceof Halt) return;
    const { episode } = this.rig;
    if (episode?.signal.aborted === false) episode.trouble(error);
    else this.parts.emit({ type: "error", message: `an error that nothing caught: ${messageOf(error)}` });
  }

  async run(): Promise<void> {
    const { stage, plan, interrupt, emit } = this.parts;
    const { system } = this.rig;
    try {
      this.rig.vet([...system.ohDarn, ...system.ignore, ...system.chatter]);
      await stage.open();
      if (await this.phases.begin()) await this.iterate();
    } catch (error) {
      this.rig.logger.error({ err: error }, "the run cannot go on");
      if (!interrupt.aborted) emit({ type: "error", message: messageOf(error) });
    }
    try {
      for (const text of await stage.close(plan.keep && interrupt.reason !== DISMISSED))
        emit({ type: "note", text });
    } catch (error) {
      emit({
        type: "error",
        message: `could not clean up: ${messageOf(error)}\nLater, run: fuzzy-monkey clean`,
      });
    }
  }

  private async iterate(): Promise<void> {
    const { plan, past, emit } = this.parts;
    const startedAt = performance.now() - past.testingMs;
    const hasMore = (): boolean => hasRoomFor(plan.limit, this.phases.done, performance.now() - startedAt);
    for (let skips = 0; hasMore(); ) {
      const { test, outcome } = (await this.playNext()) ?? {};
      if (!test || !outcome) break;
      skips = outcome.verdict === "skip" ? skips + 1 : 0;
      if (skips === MAX_SKIPS_IN_A_ROW) {
        emit({
          type: "error",
          message: `${skips} tests in a row were skipped, the last because ${outcome.reason}`,
        });
        break;
      }
      if (wentWrong(outcome) && (this.phases.endsTheRun(outcome) || !hasMore()))
        return this.phases.endAfter(outcome);
      if (hasMore() && !(await this.phases.restore(test, outcome))) return;
    }
    await this.phases.shutDown(plan.keep);
  }

  /** Nothing, if there is no next test or the run is interrupted. */
  private async playNext(): Promise<{ test: Test; outcome: Judged } | undefined> {
    const { plan, stage, interrupt, emit } = this.parts;
    const { rig, churn } = stage;
    const place = this.phases.done + 1;
    const number = numberOf(plan.shard ?? WHOLE, place);
    const draws = new IterationDraws(plan.draws, place);
    const test = plan.scheduler.next({
      iteration: place,
      draws,
      isEligible: (any) => isEligible(any, rig.topology),
    });
    for (const wrapper of test ? rig.wrappers : []) await wrapper.beforeTest?.();
    if (!test || interrupt.aborted) return undefined;
    emit({ type: "begin", iteration: number, test: test.name });
    const episode = this.phases.newEpisode(draws);
    const iteration = new Iteration(episode);
    const { down, isHurried } = this.phases.nextScene ?? {};
    const endCensus = this.census.begin(rig.cluster.store, rig.secrets);
    const played = await episode.play(async () => {
      await iteration.run(test, down);
      if (!isHurried) await churn.afterTest(episode, number, test.name);
    });
    emit(endCensus());
    if (!played) return undefined;
    for (const wrapper of rig.wrappers)
      for (const one of (await wrapper.afterTest?.(number, played.verdict)) ?? []) emit(one);
    this.phases.done = place;
    const outcome = classify(played, test.name, rig.system.known);
    const { events, after: afterChurn } = churn.conclude(!wentWrong(outcome));
    const event: Judged = {
      type: "iteration",
      iteration: number,
      test: test.name,
      targets: [...iteration.targets],
      ...outcome,
      prepared: iteration.prepared,
      afterChurn,
      retired: episode.isHopeless || undefined,
    };
    for (const one of events.filter((late) => late.iteration < number)) emit(one);
    this.phases.tell(event);
    if (wentWrong(outcome)) {
      // What the test excuses stays excused until its faults have been undone.
      rig.ohDarns.tests = withSteps(test);
      await this.parts.afterTrouble(event, rig);
    }
    for (const one of events.filter((late) => late.iteration === number)) emit(one);
    if (episode.isHopeless && !plan.scheduler.retire(test))
      emit({
        type: "error",
        message: `the run cannot go on without ${test.name}, which does not apply: ${outcome.reason}`,
      });
    return { test, outcome: event };
  }
}
