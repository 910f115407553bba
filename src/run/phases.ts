import { DiskFull, HarnessError, messageOf } from "../errors.js";
import type { Test } from "../system/model.js";
import { withSteps } from "../system/model.js";
import { IterationDraws } from "./draws.js";
import { Episode } from "./episode.js";
import type { Judged, Outcome, Phase, RunEvent } from "./events.js";
import { checkBoot, drawConditions, excuseUnformed, formCluster, lastChecks, shutDown } from "./lifecycle.js";
import { reportAbsentLogFiles } from "./log-files.js";
import { canBeMended, checksLeftAfter, excuseUnmended, mend } from "./mending.js";
import type { Plan } from "./plan.js";
import type { Rig } from "./rig.js";
import type { Scene } from "./scheduler.js";
import { numberOf, WHOLE } from "./shard.js";
import { classify } from "./signature.js";
import type { Stage } from "./stage.js";
import type { Tally } from "./summary.js";
import { resultOf } from "./summary.js";
import { isNews, wentWrong } from "./verdict.js";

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

/** What is played around the tests: boot, the recovery or rebuild after one that went wrong, and shutdown. */
export class Phases {
  /** How many tests have been judged. */
  done: number;
  /** Whether no test has passed since the cluster was last mended. */
  private isOnProbation = false;

  constructor(private readonly parts: ControllerParts) {
    this.done = parts.past.iterations;
  }

  private get rig(): Rig {
    return this.parts.stage.rig;
  }

  get nextScene(): Scene | undefined {
    return this.parts.plan.scheduler.sceneFor?.(this.done + 1);
  }

  /** Returns whether tests can run. A system that has run some can boot, so a resumed run does not give up at once. */
  async begin(): Promise<boolean> {
    const booted = await this.boot("boot");
    return booted === "sound" || (booted === "unsound" && this.done > 0 && (await this.rebuild(true)));
  }

  /** With `keep`, the last checks leave the cluster as it stands, and are told of only if they fail. */
  async shutDown(keep: boolean): Promise<void> {
    const script = async (episode: Episode): Promise<void> => {
      await lastChecks(episode, !keep);
      await (keep ? this.rig.cluster.flush(true) : shutDown(episode));
      reportAbsentLogFiles(this.rig);
    };
    await this.playPhase("shutdown", script, undefined, keep ? wentWrong : undefined);
  }

  /** Ends a run whose last test went wrong. A known failure leaves the run green, so all that is left is checked. */
  async endAfter(failure: Judged): Promise<void> {
    const { keep } = this.parts.plan;
    if (resultOf(failure) !== "known") return this.hearOut(failure);
    const last = await this.examineAfterKnown(failure, !keep);
    if (last?.verdict === "pass") return this.shutDown(keep);
    reportAbsentLogFiles(this.rig);
    if (last) await this.hearOut(last);
  }

  endsTheRun(outcome: Outcome): boolean {
    return (
      (this.parts.plan.untilFail && isNews(outcome)) || this.rig.cluster.health.breakdown instanceof DiskFull
    );
  }

  /** Readies the cluster for the next test, by the mildest means that will do. Returns whether it is ready. */
  async restore(test: Test, outcome: Judged): Promise<boolean> {
    if (outcome.verdict === "pass") this.isOnProbation = false;
    // A test that was skipped half-way still holds its faults.
    const isSpent =
      withSteps(test).some(({ rebuildAfter }) => rebuildAfter) ||
      this.nextScene?.isFresh === true ||
      (outcome.verdict === "skip" && this.rig.cluster.faults.active.some(({ isHeld }) => isHeld));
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
      !this.isOnProbation &&
      canBeMended(this.rig, outcome)
    ) {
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
  async hearOut(failure: Judged): Promise<void> {
    const { cluster } = this.rig;
    if (cluster.health.breakdown) return;
    await this.playPhase(
      "recovery",
      () => cluster.flush(true),
      (episode) => excuseUnmended(episode, failure),
      wentWrong,
    );
  }

  /**
   * A known failure cuts its test short, and must not hide what the test's other checks would have found. Returns
   * a recovery that passed, or else the latest failure. Nothing, if the run is interrupted.
   */
  private async examineAfterKnown(failure: Judged, mayMend: boolean): Promise<Judged | undefined> {
    const review = (episode: Episode): void => excuseUnmended(episode, failure);
    if (mayMend && canBeMended(this.rig, failure)) {
      const recovery = await this.playPhase("recovery", mend, review);
      if (recovery?.verdict !== "skip") return recovery;
    }
    for (const check of checksLeftAfter(this.rig, failure)) {
      const outcome = await this.playPhase("recovery", check, review, wentWrong);
      if (!outcome || wentWrong(outcome)) return outcome;
    }
    return failure;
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
      const conditions = await drawConditions(episode, this.nextScene?.speeds);
      if (conditions) this.parts.emit(conditions);
      await formCluster(episode);
      formed = true;
      await checkBoot(episode);
      sound = true;
    };
    const { ohDarns } = this.rig;
    ohDarns.isBooting = true;
    const outcome = await this.playPhase(phase, script, (episode) => formed || excuseUnformed(episode));
    ohDarns.isBooting = false;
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
    const episode = this.newEpisode(new IterationDraws(this.parts.plan.draws, this.done, phase));
    const played = await episode.play(
      () => script(episode),
      () => review?.(episode),
    );
    if (!played) return undefined;
    const outcome = classify(played, `(${phase})`, rig.system.known);
    const iteration = numberOf(this.parts.plan.shard ?? WHOLE, this.done);
    const event: Judged = { type: "phase", phase, iteration, ...outcome };
    if (isWorthTelling(outcome)) this.tell(event);
    if (wentWrong(outcome)) await this.parts.afterTrouble(event, rig);
    return event;
  }

  tell(verdict: Judged): void {
    for (const { isRunning, availability } of this.rig.traffics)
      if (isRunning) this.parts.emit(availability.report());
    this.parts.emit(verdict);
  }

  newEpisode(draws: IterationDraws): Episode {
    this.rig.episode = new Episode(this.rig, draws, this.parts.interrupt);
    return this.rig.episode;
  }
}
