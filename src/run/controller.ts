import { DiskFull, HarnessError, messageOf } from "../errors.js";
import type { Test } from "../system/model.js";
import { IterationDraws } from "./draws.js";
import { Episode, Halt } from "./episode.js";
import type { Judged, Outcome, Phase, RunEvent } from "./events.js";
import { Iteration } from "./iteration.js";
import { checkBoot, drawConditions, excuseUnformed, formCluster, shutDown } from "./lifecycle.js";
import { canBeMended, excuseUnmended, mend } from "./mending.js";
import type { Plan } from "./plan.js";
import { isEligible } from "./preparation.js";
import type { Rig } from "./rig.js";
import { classify } from "./signature.js";
import type { Stage } from "./stage.js";
import type { Tally } from "./summary.js";
import { hasRoomFor } from "./summary.js";

/** So many skips in a row mean that nothing is going to run. */
const MAX_SKIPS_IN_A_ROW = 100;
/** A system that does not boot so many times in a row is not going to. */
const MAX_REBUILDS = 3;

export interface ControllerParts {
  readonly stage: Stage;
  readonly plan: Plan;
  readonly interrupt: AbortSignal;
  /** What the run had done before this controller took it over. */
  readonly past: Pick<Tally, "iterations" | "testingMs">;
  emit(event: RunEvent): void;
  /** Is called for each test or phase that went wrong, before anything more is done to the cluster. */
  afterTrouble(event: Judged, rig: Rig): Promise<void>;
}

function withSteps(test: Test): Test[] {
  return [test, ...test.steps.flatMap(withSteps)];
}

function wentWrong({ verdict }: Outcome): boolean {
  return verdict === "fail" || verdict === "error";
}

/** Runs a plan, from creating the cluster to removing it, and says what happens. */
export class Controller {
  private done: number;
  /** Whether no test has passed since the cluster was last mended. */
  private isOnProbation = false;

  constructor(private readonly parts: ControllerParts) {
    this.done = parts.past.iterations;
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
      const booted = await this.boot("boot");
      // A system that has passed tests can boot, so a run that is resumed does not give up at once.
      if (booted === "sound" || (booted === "unsound" && this.done > 0 && (await this.rebuild(true))))
        await this.iterate();
    } catch (error) {
      this.rig.logger.error({ err: error }, "the run cannot go on");
      if (!interrupt.aborted) emit({ type: "error", message: messageOf(error) });
    }
    try {
      for (const text of await stage.close(plan.keep)) emit({ type: "note", text });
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
    const hasMore = (): boolean => hasRoomFor(plan.limit, this.done, performance.now() - startedAt);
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
      if (outcome.verdict === "pass") this.isOnProbation = false;
      if (wentWrong(outcome) && (this.endsTheRun(outcome) || !hasMore())) return this.hearOut(outcome);
      if (hasMore() && !(await this.restore(test, outcome))) return;
    }
    if (!plan.keep) await this.playPhase("shutdown", shutDown);
  }

  private endsTheRun({ findings, errors, known }: Outcome): boolean {
    const isNews = errors.length > 0 || (findings.length > 0 && known === undefined);
    return (this.parts.plan.untilFail && isNews) || this.rig.cluster.health.breakdown instanceof DiskFull;
  }

  /** Nothing, if there is no next test or the run is interrupted. */
  private async playNext(): Promise<{ test: Test; outcome: Judged } | undefined> {
    const { plan, stage, interrupt, emit } = this.parts;
    const { rig, churn } = stage;
    const number = this.done + 1;
    const draws = new IterationDraws(plan.draws, number);
    const test = plan.scheduler.next({
      iteration: number,
      draws,
      isEligible: (any) => isEligible(any, rig.topology),
    });
    if (!test || interrupt.aborted) return undefined;
    emit({ type: "begin", iteration: number, test: test.name });
    const episode = this.newEpisode(draws);
    const iteration = new Iteration(episode);
    const played = await episode.play(async () => {
      await iteration.run(test);
      await churn.afterTest(episode, number, test.name);
    });
    if (!played) return undefined;
    this.done = number;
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
    this.tell(event);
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

  /** Readies the cluster for the next test, by the mildest means that will do. Returns whether it is ready. */
  private async restore(test: Test, outcome: Judged): Promise<boolean> {
    const isSpent = withSteps(test).some(({ rebuildAfter }) => rebuildAfter);
    if (!isSpent && !wentWrong(outcome)) return true;
    let last = outcome;
    if (!isSpent && outcome.errors.length === 0 && !this.isOnProbation && canBeMended(this.rig, outcome)) {
      const recovery = await this.playPhase("recovery", mend, (episode) => excuseUnmended(episode, outcome));
      if (!recovery || this.endsTheRun(recovery)) return false;
      this.isOnProbation = true;
      if (recovery.verdict === "pass") return true;
      last = recovery;
    }
    this.isOnProbation = false;
    await this.hearOut(last);
    // After the harness's own trouble, nothing that it believes of the cluster can be relied on.
    return this.rebuild(last.errors.length > 0 || this.rig.cluster.health.breakdown !== undefined);
  }

  /** Judges what a cluster did while the evidence of its failure was taken, before it is given up. */
  private async hearOut(failure: Judged): Promise<void> {
    const { cluster } = this.rig;
    if (!wentWrong(failure) || cluster.health.breakdown) return;
    await this.playPhase(
      "recovery",
      () => cluster.flush(),
      (episode) => excuseUnmended(episode, failure),
      wentWrong,
    );
  }

  private async rebuild(isInDoubt: boolean): Promise<boolean> {
    const { stage, interrupt, emit } = this.parts;
    for (let attempt = 1; attempt <= MAX_REBUILDS; attempt++) {
      if (interrupt.aborted) return false;
      this.rig.ohDarns.tests = [];
      if (isInDoubt || attempt > 1) await stage.replace();
      else
        await stage.wipe().catch((error: unknown) => {
          emit({ type: "error", message: `could not empty the cluster: ${messageOf(error)}` });
          return stage.replace();
        });
      const result = await this.boot("rebuild");
      if (result !== "unsound") return result === "sound";
    }
    throw new HarnessError(
      `the cluster did not come back in ${MAX_REBUILDS} rebuilds, so the run cannot go on`,
    );
  }

  /** `final` means that the run is to end, whatever the state of the cluster. */
  private async boot(phase: "boot" | "rebuild"): Promise<"sound" | "unsound" | "final"> {
    let formed = false;
    let sound = false;
    const script = async (episode: Episode): Promise<void> => {
      const conditions = await drawConditions(episode);
      if (conditions) this.parts.emit(conditions);
      await formCluster(episode);
      formed = true;
      await checkBoot(episode);
      sound = true;
    };
    const outcome = await this.playPhase(phase, script, (episode) => formed || excuseUnformed(episode));
    if (!outcome || this.endsTheRun(outcome)) return "final";
    return sound && outcome.errors.length === 0 ? "sound" : "unsound";
  }

  private async playPhase(
    phase: Phase,
    script: (episode: Episode) => Promise<void>,
    review?: (episode: Episode) => void,
    isWorthTelling: (outcome: Outcome) => boolean = () => true,
  ): Promise<Judged | undefined> {
    const { rig } = this;
    const episode = this.newEpisode(new IterationDraws(this.parts.plan.draws, this.done));
    const played = await episode.play(
      () => script(episode),
      () => review?.(episode),
    );
    if (!played) return undefined;
    const outcome = classify(played, `(${phase})`, rig.system.known);
    const event: Judged = { type: "phase", phase, iteration: this.done, ...outcome };
    if (isWorthTelling(outcome)) this.tell(event);
    if (wentWrong(outcome)) await this.parts.afterTrouble(event, rig);
    return event;
  }

  private tell(verdict: Judged): void {
    const { traffic } = this.rig;
    if (traffic?.isRunning) this.parts.emit(traffic.availability.report());
    this.parts.emit(verdict);
  }

  private newEpisode(draws: IterationDraws): Episode {
    this.rig.episode = new Episode(this.rig, draws, this.parts.interrupt);
    return this.rig.episode;
  }
}
