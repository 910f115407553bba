import { messageOf } from "../base/errors.js";
import type { Judged } from "../journal/events.js";
import { numberOf, WHOLE } from "../journal/shard.js";
import { classify } from "../journal/signature.js";
import { hasRoomFor } from "../journal/summary.js";
import { warningsAbout } from "../log/pattern.js";
import { type Test, withSteps } from "../system/model.js";
import { Iteration } from "./iteration.js";
import { Halt } from "./judge/episode.js";
import { wentWrong } from "./judge/verdict.js";
import type { ObservedCluster } from "./observe/observed-cluster.js";
import { TemplateLog } from "./observe/template-log.js";
import { type ControllerParts, Phases } from "./phases.js";
import { IterationDraws } from "./plan/draws.js";
import { isEligible } from "./plan/preparation.js";

/** So many skips in a row mean that nothing is going to run. */
const MAX_SKIPS_IN_A_ROW = 100;
/** The reason to interrupt a run with, if its cluster is of no interest even with `--keep`. */
export const DISMISSED = new Error("the run is no longer needed");

/** Runs a plan, from creating the cluster to removing it, and says what happens. */
export class Controller {
  private readonly phases: Phases;
  private readonly templates = new TemplateLog();

  constructor(private readonly parts: ControllerParts) {
    this.phases = new Phases(parts);
  }

  private get observed(): ObservedCluster {
    return this.parts.provider.observed;
  }

  /** Trouble from outside the controller's own calls, such as a rejection that a test let go. */
  trouble(error: unknown): void {
    // That is only a test's loose end learning that the test is over.
    if (error instanceof Halt) return;
    const episode = this.parts.provider.episodes.latest;
    if (episode?.signal.aborted === false) episode.trouble(error);
    else this.parts.emit({ type: "error", message: `an error that nothing caught: ${messageOf(error)}` });
  }

  async run(): Promise<void> {
    const { provider, plan, interrupt, emit } = this.parts;
    const { system } = this.observed;
    try {
      for (const warning of warningsAbout([...system.ohDarn, ...system.ignore, ...system.chatter]))
        this.observed.cluster.noteOnce(warning);
      await provider.open();
      if (await this.phases.begin()) await this.iterate();
    } catch (error) {
      this.observed.logger.error({ err: error }, "the run cannot go on");
      if (!interrupt.aborted) emit({ type: "error", message: messageOf(error) });
    }
    try {
      for (const text of await provider.close(plan.keep && interrupt.reason !== DISMISSED))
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
    let unrestored: Test | undefined;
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
        return this.phases.endAfter(test, outcome);
      if (!hasMore()) unrestored = test;
      else if (!(await this.phases.restore(test, outcome))) return;
    }
    await this.phases.shutDown(plan.keep, unrestored);
  }

  /** Nothing, if there is no next test or the run is interrupted. */
  private async playNext(): Promise<{ test: Test; outcome: Judged } | undefined> {
    const { plan, provider, interrupt, emit } = this.parts;
    const { observed, episodes, churn } = provider;
    const place = this.phases.done + 1;
    const number = numberOf(plan.shard ?? WHOLE, place);
    const draws = new IterationDraws(plan.draws, place);
    const test = plan.scheduler.next({
      iteration: place,
      draws,
      isEligible: (any) => isEligible(any, observed.topology),
    });
    for (const wrapper of test ? episodes.wrappers : []) await wrapper.beforeTest?.();
    if (!test || interrupt.aborted) return undefined;
    emit({ type: "begin", iteration: number, test: test.name });
    const episode = episodes.begin(draws, interrupt);
    // A sweep must meet the same operations of the disk each time.
    const isSweep = plan.mode === "sweep";
    const isPlain = place === 1 || plan.mode === "once" || isSweep;
    const iteration = new Iteration(episode, { isPlain, hasOperations: !isSweep });
    const { down, isHurried } = this.phases.nextSetup ?? {};
    const endTemplates = this.templates.begin(observed.cluster.store, observed.secrets);
    const played = await episode.play(async () => {
      await iteration.run(test, down);
      if (isHurried) return;
      // What was excused during the test is excused in its aftermath too.
      observed.ohDarns.tests = withSteps(test);
      await observed.cluster.faults.stillRecovering(() => churn.afterTest(episode, number, test.name));
    });
    emit(endTemplates());
    if (!played) return undefined;
    for (const wrapper of episodes.wrappers)
      for (const one of (await wrapper.afterTest?.(number, played.verdict)) ?? []) emit(one);
    this.phases.done = place;
    const outcome = classify(played, test.name, episode.known);
    const { events, after: afterChurn } = churn.conclude(!wentWrong(outcome));
    const event: Judged = {
      type: "iteration",
      iteration: number,
      test: test.name,
      role: iteration.role,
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
      observed.ohDarns.tests = withSteps(test);
      await this.parts.afterTrouble(event);
    }
    for (const one of events.filter((late) => late.iteration === number)) emit(one);
    if (episode.isHopeless && !plan.scheduler.retire(test, iteration.role))
      emit({
        type: "error",
        message: `the run cannot go on without ${test.name}, which does not apply: ${outcome.reason}`,
      });
    return { test, outcome: event };
  }
}
