import { DiskFull, HarnessError, messageOf } from "../base/errors.js";
import type { Judged, Outcome, Phase, RunEvent } from "../journal/events.js";
import { numberOf, WHOLE } from "../journal/shard.js";
import { classify } from "../journal/signature.js";
import { resultOf, type Tally } from "../journal/summary.js";
import { type Test, withSteps } from "../system/model.js";
import type { ClusterProvider } from "./cluster-provider.js";
import type { Episode } from "./judge/episode.js";
import { canRecover, checksLeftAfter, excuseFailedRecovery, recover } from "./judge/recovery.js";
import { isNewProblem, wentWrong } from "./judge/verdict.js";
import { checkBoot, drawConditions, excuseUnformed, formCluster, lastChecks, shutDown } from "./lifecycle.js";
import { reportAbsentLogFiles } from "./observe/log-files.js";
import type { ObservedCluster } from "./observe/observed-cluster.js";
import { IterationDraws } from "./plan/draws.js";
import type { Plan } from "./plan/plan.js";
import type { ClusterSetup } from "./plan/scheduler.js";

/** A system that does not boot so many times in a row is not going to. */
const MAX_REBUILDS = 3;

export interface ControllerParts {
  readonly provider: ClusterProvider;
  readonly plan: Plan;
  readonly interrupt: AbortSignal;
  /** What the run had done before this controller took it over. */
  readonly past: Pick<Tally, "iterations" | "testingMs">;
  emit(event: RunEvent): void;
  /** Is called for each test or phase that went wrong, before anything more is done to the cluster. */
  afterTrouble(event: Judged): Promise<void>;
}

type Script = (episode: Episode) => Promise<void>;

interface PhaseOptions {
  /** Whether the `known` entries that held in the episode before it hold on. They always do in a recovery. */
  readonly goesOn?: boolean;
  readonly review?: (episode: Episode) => void;
  readonly isWorthTelling?: (outcome: Outcome) => boolean;
}

/** Whether what the test does lasts as long as its cluster. */
function spendsCluster(test: Test): boolean {
  return withSteps(test).some(({ rebuildAfter }) => rebuildAfter);
}

/** What is played around the tests: boot, the recovery or rebuild after one that went wrong, and shutdown. */
export class Phases {
  /** How many tests have been judged. */
  done: number;
  /** Whether no test has passed since the cluster was last recovered. */
  private isJustRecovered = false;

  constructor(private readonly parts: ControllerParts) {
    this.done = parts.past.iterations;
  }

  private get observed(): ObservedCluster {
    return this.parts.provider.observed;
  }

  get nextSetup(): ClusterSetup | undefined {
    return this.parts.plan.scheduler.setupFor?.(this.done + 1);
  }

  /** Returns whether tests can run. A system that has run some can boot, so a resumed run does not give up at once. */
  async begin(): Promise<boolean> {
    const booted = await this.boot("boot");
    return booted === "sound" || (booted === "unsound" && this.done > 0 && (await this.rebuild(true)));
  }

  /** With `keep`, the last checks leave the cluster as it stands, and are told of only if they fail. */
  async shutDown(keep: boolean, lastTest?: Test): Promise<void> {
    const play = (script: Script, goesOn: boolean): Promise<Judged | undefined> =>
      this.playPhase("shutdown", script, { goesOn, isWorthTelling: keep ? wentWrong : undefined });
    const finish = async (episode: Episode): Promise<void> => {
      await (keep ? this.observed.cluster.flush(true) : shutDown(episode));
      reportAbsentLogFiles(this.observed);
    };
    let wasChecked = false;
    const whole = async (episode: Episode): Promise<void> => {
      await lastChecks(episode, !keep);
      wasChecked = true;
      await finish(episode);
    };
    const outcome = await play(whole, lastTest !== undefined && spendsCluster(lastTest));
    if (wasChecked || !outcome || resultOf(outcome) !== "known") return;
    // A known failure of the last checks must not hide one of those that it cut off, or of the shutdown itself.
    const examined = await this.examineAfterKnown(outcome, !keep);
    if (examined && !isNewProblem(examined)) await play(finish, true);
  }

  /** Ends a run whose last test went wrong. A known failure leaves the run green, so all that is left is checked. */
  async endAfter(test: Test, failure: Judged): Promise<void> {
    const { keep } = this.parts.plan;
    if (resultOf(failure) !== "known") return this.judgeLastLines(failure);
    const last = await this.examineAfterKnown(failure, !keep);
    if (last?.verdict === "pass") return this.shutDown(keep, test);
    reportAbsentLogFiles(this.observed);
    if (last) await this.judgeLastLines(last);
    if (
      last === failure &&
      !keep &&
      (await this.rebuild(this.observed.cluster.health.breakdown !== undefined))
    )
      await this.shutDown(keep);
  }

  endsTheRun(outcome: Outcome): boolean {
    return (
      (this.parts.plan.untilFail && isNewProblem(outcome)) ||
      this.observed.cluster.health.breakdown instanceof DiskFull
    );
  }

  /** Readies the cluster for the next test, by the mildest means that will do. Returns whether it is ready. */
  async restore(test: Test, outcome: Judged): Promise<boolean> {
    if (outcome.verdict === "pass") this.isJustRecovered = false;
    // A test that was skipped half-way still holds its faults.
    const isSpent =
      spendsCluster(test) ||
      this.nextSetup?.isFresh === true ||
      (outcome.verdict === "skip" && this.observed.cluster.faults.active.some(({ isHeld }) => isHeld));
    if (!isSpent && !wentWrong(outcome)) return true;
    let last = outcome;
    if (resultOf(outcome) === "known") {
      const examined = await this.examineAfterKnown(outcome, !isSpent);
      if (!examined || this.endsTheRun(examined)) return false;
      if (examined.verdict === "pass") return true;
      last = examined;
    } else if (
      !isSpent &&
      outcome.errors.length === 0 &&
      !this.isJustRecovered &&
      canRecover(this.observed, outcome)
    ) {
      const recovery = await this.playPhase("recovery", recover, {
        review: (episode) => excuseFailedRecovery(episode, outcome),
      });
      if (!recovery || this.endsTheRun(recovery)) return false;
      this.isJustRecovered = true;
      if (recovery.verdict === "pass") return true;
      last = recovery;
    }
    this.isJustRecovered = false;
    await this.judgeLastLines(last);
    // After the harness's own trouble, nothing that it believes of the cluster can be relied on.
    return this.rebuild(last.errors.length > 0 || this.observed.cluster.health.breakdown !== undefined);
  }

  /** Judges what a cluster did while the evidence of its failure was taken, before it is given up. */
  async judgeLastLines(failure: Judged): Promise<void> {
    const { cluster } = this.observed;
    if (cluster.health.breakdown) return;
    await this.playPhase("recovery", () => cluster.flush(true), {
      review: (episode) => excuseFailedRecovery(episode, failure),
      isWorthTelling: wentWrong,
    });
  }

  /**
   * A known failure cuts its test short, and must not hide what the test's other checks would have found. Returns
   * a recovery that passed, or else the latest failure. Nothing, if the run is interrupted.
   */
  private async examineAfterKnown(failure: Judged, mayMend: boolean): Promise<Judged | undefined> {
    const review = (episode: Episode): void => excuseFailedRecovery(episode, failure);
    if (mayMend && canRecover(this.observed, failure)) {
      const recovery = await this.playPhase("recovery", recover, { review });
      if (recovery?.verdict !== "skip") return recovery;
    }
    for (const check of checksLeftAfter(this.observed, failure)) {
      const outcome = await this.playPhase("recovery", check, { review, isWorthTelling: wentWrong });
      if (!outcome || wentWrong(outcome)) return outcome;
    }
    return failure;
  }

  private async rebuild(isInDoubt: boolean): Promise<boolean> {
    const { provider, interrupt, emit } = this.parts;
    for (let attempt = 1; attempt <= MAX_REBUILDS; attempt++) {
      if (interrupt.aborted) return false;
      this.observed.ohDarns.tests = [];
      if (isInDoubt || attempt > 1) await provider.replace();
      else
        await provider.wipe().catch((error: unknown) => {
          emit({ type: "error", message: `could not empty the cluster: ${messageOf(error)}` });
          return provider.replace();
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
      const conditions = await drawConditions(episode, this.nextSetup?.speeds);
      if (conditions) this.parts.emit(conditions);
      await formCluster(episode);
      formed = true;
      await checkBoot(episode);
      sound = true;
    };
    const { ohDarns } = this.observed;
    ohDarns.isBooting = true;
    const outcome = await this.playPhase(phase, script, {
      review: (episode) => formed || excuseUnformed(episode),
    });
    ohDarns.isBooting = false;
    if (!outcome || this.endsTheRun(outcome)) return "final";
    return sound && outcome.errors.length === 0 ? "sound" : "unsound";
  }

  private async playPhase(
    phase: Phase,
    script: Script,
    { goesOn = phase === "recovery", review, isWorthTelling = () => true }: PhaseOptions,
  ): Promise<Judged | undefined> {
    const { episodes } = this.parts.provider;
    const before = episodes.latest;
    const episode = episodes.begin(
      new IterationDraws(this.parts.plan.draws, this.done, phase),
      this.parts.interrupt,
    );
    if (goesOn && before) episode.knownWatch.carryOn(before.knownWatch);
    const played = await episode.play(
      () => script(episode),
      () => review?.(episode),
    );
    if (!played) return undefined;
    const outcome = classify(played, `(${phase})`, episode.known);
    const iteration = numberOf(this.parts.plan.shard ?? WHOLE, this.done);
    const event: Judged = { type: "phase", phase, iteration, ...outcome };
    if (isWorthTelling(outcome)) this.tell(event);
    if (wentWrong(outcome)) await this.parts.afterTrouble(event);
    return event;
  }

  tell(verdict: Judged): void {
    for (const { isRunning, availability } of this.observed.traffics)
      if (isRunning) this.parts.emit(availability.report());
    this.parts.emit(verdict);
  }
}
