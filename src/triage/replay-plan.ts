import type { Lacks } from "../backends/backend.js";
import { UsageError } from "../base/errors.js";
import type { Draw, JournalEvent, RunEvent } from "../journal/events.js";
import { aimed, whyTestDoesNotApply } from "../run/plan/applicability.js";
import { type DrawRequest, type DrawSource, SeededDraws } from "../run/plan/draws.js";
import { NodeMapping } from "../run/plan/node-mapping.js";
import { type Options, repeatArguments } from "../run/plan/options.js";
import { PinnedDraws } from "../run/plan/pinned-draws.js";
import type { Plan } from "../run/plan/plan.js";
import type { ClusterSetup, Scheduler, Turn } from "../run/plan/scheduler.js";
import type { Test } from "../system/model.js";
import type { System } from "../system/system.js";
import { pinsOf, type ReplayedTest } from "./script.js";
import { aimOf, signaturesOf, type Trial, TrialReader } from "./trials.js";

const OUTCOMES = { pass: "passed", fail: "failed", error: "had no verdict", skip: "was skipped" } as const;

export interface Script {
  readonly steps: readonly ReplayedTest[];
  /**
   * Whether they are a stretch of a record, whose nodes, states and rebuilds are all to be met. Otherwise tests
   * have been taken out, and all that is kept of a node is whether it led or was slow.
   */
  readonly isWhole: boolean;
}

/** Plays recorded tests with their recorded draws, and says where it cannot. */
class ReplayPlan implements Scheduler, DrawSource {
  readonly arePinned = true;
  private readonly reader = new TrialReader();
  private mapping = new NodeMapping();
  private present: { readonly key: string; readonly draws: DrawSource } | undefined;
  /** Those of the last test and of the phases since. */
  private readonly signatures = new Set<string>();
  private readonly departures: string[] = [];

  constructor(
    private readonly script: Script,
    private readonly tests: ReadonlyMap<string, Test>,
    private readonly otherwise: DrawSource,
  ) {}

  next({ iteration }: Turn): Test | undefined {
    return this.tests.get(this.script.steps[iteration - 1]?.test ?? "");
  }

  retire(): boolean {
    return true;
  }

  setupFor(iteration: number): ClusterSetup | undefined {
    const step = this.script.steps[iteration - 1];
    if (!step || !this.script.isWhole)
      return step && { speeds: step.boot.speeds, isHurried: iteration < this.script.steps.length };
    const down = step.down.map((part) => this.mapping.actualOf(part));
    return { speeds: step.boot.speeds, isFresh: step.isFresh, down };
  }

  choose<T extends Draw["value"]>(request: DrawRequest, among: readonly [T, ...T[]]): T {
    return this.drawsFor(request).choose(request, among);
  }

  between(request: DrawRequest, least: number, most: number): number {
    return this.drawsFor(request).between(request, least, most);
  }

  hear(event: JournalEvent): RunEvent[] {
    const trial = this.reader.add(event);
    if (event.type !== "iteration" && event.type !== "phase") return [];
    const { iteration } = event;
    const [step, next] = [this.script.steps[iteration - 1], this.script.steps[iteration]];
    if (trial) this.signatures.clear();
    for (const signature of signaturesOf(event)) this.signatures.add(signature);
    if (trial && step) this.compare(step, trial);
    if (event.type === "phase" && ["boot", "rebuild"].includes(event.phase) && next) {
      this.mapping = new NodeMapping(
        Object.entries(next.boot.speeds).flatMap(([node, share]) => (share < 1 ? node : [])),
      );
      if (!next.isFresh)
        this.departures.push(
          `the cluster is new, which it was not before the record's test ${next.iteration}`,
        );
    }
    if (event.type === "phase" && event.phase === "shutdown" && step && !next) {
      const gone = step.after.signatures.filter((one) => !this.signatures.has(one));
      for (const one of gone)
        this.departures.push(`the failure after the last recorded test did not recur: ${one}`);
    }
    this.present = undefined;
    const texts = this.departures.splice(0);
    return this.script.isWhole ? texts.map((text) => ({ type: "departure", iteration, text })) : [];
  }

  private compare(step: ReplayedTest, trial: Trial): void {
    const [aim, actual] = [aimOf(step), aimOf(trial)];
    const leads = actual?.value === trial.leader;
    if (aim && actual && aim.role !== "leader" && (aim.value === step.leader) !== leads)
      this.departures.push(
        `${aim.name}: ${actual.value} ${leads ? "led, but did not" : "did not lead, but did"} in the record`,
      );
    if (trial.prepared.length !== step.prepared.length)
      this.departures.push(
        `to reach the recorded starting state, the replay needed: ${trial.prepared.join(", ") || "no start or stop"}`,
      );
    if (trial.verdict !== step.verdict)
      this.departures.push(
        `it ${OUTCOMES[trial.verdict]}, but the record's test ${step.iteration} ${OUTCOMES[step.verdict]}`,
      );
    else if (step.signatures.length > 0 && !step.signatures.some((one) => trial.signatures.includes(one)))
      this.departures.push(`the record's test ${step.iteration} failed otherwise: ${step.signatures[0]}`);
  }

  private drawsFor({ iteration, phase }: DrawRequest): DrawSource {
    const key = `${iteration} ${phase}`;
    if (this.present?.key === key) return this.present.draws;
    const { steps, isWhole } = this.script;
    const [step, isBoot] = [steps[iteration - 1], phase === "boot" || phase === "rebuild"];
    const recorded = isBoot ? steps[iteration]?.boot.draws : phase ? step?.after.draws : step?.draws;
    const draws = new PinnedDraws({
      pins: pinsOf(recorded ?? [], step?.leader),
      mapping: isBoot ? new NodeMapping() : this.mapping,
      otherwise: this.otherwise,
      leader: isWhole ? undefined : () => this.reader.now.leader,
      onDeparture: (text) => this.departures.push(text),
    });
    this.present = { key, draws };
    return draws;
  }
}

export function planScript(script: Script, system: System, lacks: Lacks, options: Options): Plan {
  const tests = new Map<string, Test>();
  for (const { test: name, iteration, boot } of script.steps) {
    const test = system.tests.find((one) => one.name === name);
    const why = test
      ? tests.has(name) || whyTestDoesNotApply(test, system, lacks)
      : "the bank has no such test";
    if (typeof why === "string" || !test)
      throw new UsageError(`cannot replay test ${iteration}, ${name}: ${why}.`);
    if (lacks.cpuLimit && Object.keys(boot.speeds).length > 0)
      throw new UsageError(`cannot replay the slow nodes of test ${iteration}: ${lacks.cpuLimit}.`);
    if (!tests.has(name)) tests.set(name, aimed({ ...test, roles: undefined }, system, lacks));
  }
  const { seed = "", untilFail, keep } = options;
  const replay = new ReplayPlan(script, tests, new SeededDraws(seed));
  return {
    ...{ seed, untilFail, keep, mode: "replay", inapplicable: [] },
    tests: [...tests.values()],
    limit: { iterations: script.steps.length },
    args: repeatArguments(options, system),
    scheduler: replay,
    draws: replay,
    hear: (event) => replay.hear(event),
  };
}
