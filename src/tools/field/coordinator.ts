// Decides when the live process is copied, and has each snapshot validated in turn.
import { sleep } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { Pending } from "../../base/pending.js";
import { describeFinding, type FieldFinding } from "./finding.js";
import type { FindingsFile } from "./findings-file.js";
import type { Strategy } from "./search/decision.js";
import { Pace } from "./search/pace.js";
import type { Settings } from "./settings.js";
import type { Gate } from "./snapshots/gate.js";
import type { Taken, Way } from "./snapshots/snapshot.js";
import { type Counts, STATUS_FORMAT, type Status } from "./status.js";
import { type Result, validate } from "./validation.js";

const LOOK_GAP_MS = 100;
const NICE = 10;
/** The pauses of the live process may take a tenth of the share for validation, so a large one is copied less often. */
const PAUSES_PER_SHARE = 10;

export interface Parts {
  readonly gate: Gate;
  readonly way: Way;
  readonly snapshots: Status["snapshots"];
  readonly findings: FindingsFile;
  isOhDarn(line: string): boolean;
  say(text: string): void;
  onChange(): void;
}

export class Coordinator {
  private readonly pace = new Pace(() => this.settings);
  private readonly counts: Counts = {
    validations: 0,
    troubles: 0,
    unfinished: 0,
    paths: 0,
    cuts: 0,
    longestPauseMs: 0,
  };
  private readonly rounds = new Pending();
  private readonly programEnd = new AbortController();
  /** Aborted while it is stopped. */
  private shift = new AbortController();
  private last = { atMs: Number.NEGATIVE_INFINITY, pauseMs: 0 };
  private number = 0;
  private isValidating = false;
  private isDone = false;

  constructor(
    private readonly parts: Parts,
    public settings: Settings,
    public strategy: Strategy,
  ) {}

  get status(): Status {
    const { parts, pace } = this;
    const { hindrance } = pace;
    const idle = this.shift.signal.aborted ? "stopped" : hindrance ? "backing off" : "waiting";
    return {
      format: STATUS_FORMAT,
      state: this.isDone ? "ended" : this.isValidating ? "validating" : idle,
      hindrance,
      snapshots: parts.snapshots,
      ...this.counts,
      restless: parts.gate.restless,
      cpuMs: Math.round(pace.spentMs),
      settings: this.settings,
      findings: parts.findings.tallies,
    };
  }

  start(): void {
    if (this.shift.signal.aborted) this.shift = new AbortController();
  }

  /** Also ends the validation that is under way. Resolves once no snapshot is on offer and no copy is left. */
  async stop(): Promise<void> {
    this.shift.abort();
    await this.rounds.ended();
  }

  /** The program has ended, so `work` does once the validation that is under way has. */
  finish(): void {
    this.pace.isLifted = true;
    this.programEnd.abort();
  }

  /** The first offer stands by the time this returns its promise, which never rejects. */
  async work(): Promise<void> {
    const { signal } = this.programEnd;
    while (!signal.aborted) {
      try {
        if (this.isWanted()) await this.rounds.add(this.round());
        else await sleep(LOOK_GAP_MS, signal);
      } catch (error) {
        if (error === signal.reason) break;
        this.last = { atMs: performance.now(), pauseMs: 0 };
        this.count({ paths: 0, cuts: 0, isUnfinished: false, trouble: messageOf(error) });
        await sleep(LOOK_GAP_MS);
      }
    }
    this.isDone = true;
  }

  private async round(): Promise<void> {
    const taken = await this.parts.gate.offer(() => this.isAllowed(), this.programEnd.signal);
    if (taken) this.count(await this.validate(taken));
  }

  private isWanted(): boolean {
    const { last, settings, pace } = this;
    const gapMs = Math.max(settings.intervalMs, (last.pauseMs * PAUSES_PER_SHARE) / settings.cpu);
    // What the coordinator's own start cost must not make it miss a program that asks only once.
    const isPaidFor = pace.dueMs === 0 || this.number === 0;
    return isPaidFor && this.isAllowed() && performance.now() - last.atMs >= gapMs;
  }

  private isAllowed(): boolean {
    return !this.shift.signal.aborted && !this.pace.hindrance;
  }

  private async validate(taken: Taken): Promise<Result> {
    const { settings, strategy, pace, parts, counts } = this;
    this.last = { atMs: performance.now(), pauseMs: taken.pauseMs };
    counts.longestPauseMs = Math.max(counts.longestPauseMs, taken.pauseMs);
    this.isValidating = true;
    return validate(parts.way, taken, {
      ...{ settings, strategy, pace, nice: NICE, number: ++this.number },
      signal: this.shift.signal,
      isOhDarn: parts.isOhDarn,
      onFinding: (finding) => this.record(finding),
    }).finally(() => {
      this.isValidating = false;
    });
  }

  private record(finding: FieldFinding): void {
    const { findings, say } = this.parts;
    try {
      if (findings.add(finding)) say(`finding ${describeFinding(finding)}`);
    } catch (error) {
      say(`cannot write ${findings.path} (${messageOf(error)}): finding ${describeFinding(finding)}`);
    }
  }

  private count({ paths, cuts, firstCut, isUnfinished, trouble }: Result): void {
    const { counts, parts } = this;
    if (trouble && counts.troubles === 0) parts.say(`a validation showed nothing, because ${trouble}`);
    counts.troubles += Number(trouble !== undefined);
    counts.validations += Number(!trouble && (paths > 0 || !isUnfinished));
    counts.unfinished += Number(isUnfinished);
    counts.paths += paths;
    counts.cuts += cuts;
    counts.lastCut = firstCut ?? counts.lastCut;
    counts.lastTrouble = trouble ?? counts.lastTrouble;
    parts.onChange();
  }
}
