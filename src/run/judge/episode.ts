import { setMaxListeners } from "node:events";
import { deferred, sleep, unlessAborted } from "../../base/deadline.js";
import { HarnessError, messageOf, UsageError } from "../../base/errors.js";
import { Pending } from "../../base/pending.js";
import type { Finding, Outcome, Remark } from "../../journal/events.js";
import { placeOfError } from "../../system/files/module-source.js";
import type { Limits } from "../../system/names.js";
import type { Known } from "../../system/schema/pattern.js";
import type { Membership } from "../membership.js";
import type { ObservedCluster } from "../observe/observed-cluster.js";
import type { IterationDraws } from "../plan/draws.js";
import { assertionFinding, isAssertionError } from "../test-api/assertions.js";
import { historyFindings } from "../workload/history-findings.js";
import { KnownWatch } from "./known-watch.js";
import { withLostWrites } from "./lost-writes.js";
import { StallMeter } from "./stall-meter.js";
import { judge } from "./verdict.js";
import { Waits } from "./waits.js";

interface Background {
  readonly load: { finishBurst(): Promise<void>; steady(): Promise<void> };
  readonly operations: { pause(): Promise<void>; resume(): void };
}

/** Unwinds an episode whose cause of ending is already on record. */
export class Halt extends Error {
  override readonly message = "the test is over";
}

/** A test that was ended by force. Its cluster is replaced, but nothing that was found on it is in doubt. */
export class StuckTest extends HarnessError {}

/**
 * A stretch of the run that gets one verdict: boot, an iteration, or shutdown. What goes wrong is put on
 * record where it is found, so a test that catches an error cannot turn a failure into a pass.
 */
export class Episode {
  /** The time limits in force, which a test can override. */
  limits: Limits;
  findings: Finding[] = [];
  readonly errors: Remark[] = [];

  readonly waits = new Waits();
  /** What goes on beside the test that is running. */
  background: Background | undefined;
  hasActed = false;
  /** The longest that two nodes were seen to lead or own at once. */
  overlapMs: number | undefined;
  /** Set if its test showed that it can never run here. */
  isHopeless = false;
  isJudged = false;
  readonly knownWatch: KnownWatch;
  private skipReason: string | undefined;

  private readonly ending = new AbortController();
  private readonly actions = new Pending();
  private readonly underWay = new Pending();

  constructor(
    readonly observed: ObservedCluster,
    readonly membership: Membership,
    readonly draws: IterationDraws,
    private readonly interrupt: AbortSignal,
  ) {
    this.limits = observed.system.limits;
    this.knownWatch = new KnownWatch(observed);
    setMaxListeners(0, this.ending.signal);
  }

  /** Aborts once the episode is over. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  /** The entries under `known` that hold for it. */
  get known(): Known[] {
    return this.knownWatch.entries;
  }

  /** Records a failure, and ends the episode. Returns the error to unwind with. */
  fail(...findings: readonly Finding[]): Error {
    this.record(findings);
    return this.halt();
  }

  /** Records findings while other checks go on. `fail` is then called to end the episode. */
  record(findings: readonly Finding[]): void {
    if (!this.signal.aborted) this.findings.push(...findings);
  }

  /** Records the harness's own trouble, or a fault in a user's test, and ends the episode. */
  trouble(error: unknown, details: readonly string[] = []): Error {
    if (isAssertionError(error)) return this.fail(assertionFinding(error));
    if (!this.signal.aborted) this.errors.push(this.remarkOn(error, details));
    return this.halt();
  }

  /** The test cannot run. The episode goes on, so that whatever the test did until now is judged. */
  skip(reason: string, forGood: boolean): void {
    this.skipReason ??= reason;
    this.isHopeless ||= forGood;
  }

  /** Waits for a drawn time, and half the time not at all, so that what comes next meets another moment. */
  async gap(): Promise<void> {
    const { gapMs } = this.observed.system;
    const ms = gapMs > 0 ? this.draws.between("gap", "delay", -gapMs, gapMs) : 0;
    if (ms > 0) await sleep(ms, this.signal);
  }

  /** Work on the cluster that has to end before the episode does, even if its test no longer waits. */
  track<T>(work: Promise<T>): Promise<T> {
    return this.underWay.add(work);
  }

  /** Like `track`, for something that the harness does to a node. */
  act<T>(action: Promise<T>): Promise<T> {
    return this.track(this.actions.add(action));
  }

  /** Waits for the actions that are under way, and returns whether there were any. */
  async finishActions(): Promise<boolean> {
    const wereAny = !this.actions.isEmpty;
    await this.actions.ended();
    return wereAny;
  }

  /** Waits for the work that a test started and did not wait for. */
  async catchUp(): Promise<void> {
    while (!this.underWay.isEmpty) await this.underWay.ended();
    this.signal.throwIfAborted();
  }

  /** Like `fail`, for what still counts if it comes to light between the end of the episode and its verdict. */
  failEvenIfOver(finding: Finding): void {
    this.findings.push(finding);
    this.halt();
  }

  /** Runs `script` and judges it. `review` sees the findings first. An interrupted episode has no outcome. */
  async play(script: () => Promise<void>, review?: () => void): Promise<Outcome | undefined> {
    const { cluster, ohDarns } = this.observed;
    const [startedAt, from, stall] = [performance.now(), cluster.store.position + 1, new StallMeter()];
    const halted = deferred();
    const onInterrupt = (): void => void this.halt();
    const onTrouble = (error: unknown): void => void this.trouble(error);
    const onIneffective = (why: string, isForGood = false): void => this.skip(why, isForGood);
    const onStopped = (ms: number, limitMs: number): void => {
      this.waits.lastStopAt = performance.now();
      this.waits.note("a graceful stop", ms, limitMs);
    };
    const onAction = (): void => {
      this.hasActed = true;
    };
    const stopWatching = this.knownWatch.start();
    this.signal.addEventListener("abort", () => halted.resolve());
    this.interrupt.addEventListener("abort", onInterrupt);
    cluster
      .on("trouble", onTrouble)
      .on("stopped", onStopped)
      .on("action", onAction)
      .on("ineffective", onIneffective);
    cluster.health.takeSilenceMs();

    try {
      if (this.interrupt.aborted) return undefined;
      if (!cluster.health.breakdown) await Promise.race([script().catch(onTrouble), halted.promise]);
      const wasCutShort = this.signal.aborted;
      this.halt();
      if (wasCutShort) await this.gatherLastEvidence();
      const { findings, excused, losses } = ohDarns.take();
      this.findings.push(...findings);
      for (const message of [...losses, ...cluster.losses.take()]) this.errors.push({ message, details: [] });
      const to = cluster.store.position;
      const breakdown = await this.findBreakdown();
      if (this.interrupt.aborted) return undefined;
      this.findings = this.observed.secrets.inData(withLostWrites(this.findings, cluster.powerLosses));
      review?.();
      return {
        ...judge({
          findings: this.findings,
          errors: this.observed.secrets.inData(this.errors),
          skipReason: this.skipReason,
          stalledMs: stall.stop(),
          silentMs: cluster.health.takeSilenceMs(),
          breakdown,
        }),
        ms: Math.round(performance.now() - startedAt),
        excused,
        log: { from, to },
        draws: this.draws.made,
        overlapMs: this.overlapMs,
        ...this.waits.measured,
      };
    } finally {
      this.isJudged = true;
      stall.stop();
      stopWatching();
      ohDarns.tests = [];
      this.interrupt.removeEventListener("abort", onInterrupt);
      cluster
        .off("trouble", onTrouble)
        .off("stopped", onStopped)
        .off("action", onAction)
        .off("ineffective", onIneffective);
    }
  }

  private halt(): Error {
    this.ending.abort(new Halt());
    return this.signal.reason as Error;
  }

  private async gatherLastEvidence(): Promise<void> {
    const { cluster, traffics } = this.observed;
    const gather = async (): Promise<void> => {
      await this.underWay.ended();
      await cluster.flush();
      await this.excuseIfUnstruck();
      // A test that ends early must not take a wrong history with it.
      if (this.findings.some(({ anomaly }) => anomaly && anomaly !== "unavailable")) return;
      for (const traffic of traffics)
        if (traffic.isRunning) this.findings.push(...(await historyFindings(traffic)));
    };
    // A flush that fails is a breakdown. After one, or after an interruption, there is nothing to wait for.
    await unlessAborted(unlessAborted(gather(), cluster.health.broken), this.interrupt).catch(() => {});
  }

  /** Nodes that have never sent a packet that a fault could strike cannot be expected to notice one. */
  private async excuseIfUnstruck(): Promise<void> {
    const { faults, proofs } = this.observed.cluster;
    const isUnnoticed = ({ kind, signal }: Finding): boolean => kind === "missing" && signal !== "ready";
    if (!this.findings.some(isUnnoticed)) return;
    for (const fault of faults.active) {
      const why = await proofs.whyIneffective(fault);
      if (!why || proofs.hasAnyStruck) continue;
      this.findings = this.findings.filter((finding) => !isUnnoticed(finding));
      this.skip(why, true);
    }
  }

  /** Before the system is blamed for anything, the harness is examined. */
  private async findBreakdown(): Promise<Remark | undefined> {
    const { cluster } = this.observed;
    if (this.findings.length + this.errors.length === 0 && !cluster.health.breakdown) return undefined;
    const breakdown = await unlessAborted(cluster.diagnose(), this.interrupt).catch(() => undefined);
    if (!(breakdown instanceof StuckTest)) return breakdown && this.remarkOn(breakdown, []);
    // The test's own time limit may have run out first, which says less.
    if (this.errors[0]?.message !== breakdown.message) this.errors.unshift(this.remarkOn(breakdown, []));
    return undefined;
  }

  private remarkOn(error: unknown, details: readonly string[]): Remark {
    this.observed.logger.error({ err: error }, "harness error");
    const [first = "", ...more] = messageOf(error).split("\n");
    const isOurs = error instanceof HarnessError || error instanceof UsageError;
    const place = placeOfError(error);
    const message = isOurs ? first : `${error instanceof Error ? error.name : "thrown"}: ${first}`;
    return { message, details: [...more, ...(place ? [`at ${place}`] : []), ...details] };
  }
}
