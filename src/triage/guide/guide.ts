import type { Draw, JournalEvent } from "../../journal/events.js";
import { type DrawRequest, type DrawSource, drawsNode, hasItems, ROLE_DRAW } from "../../run/plan/draws.js";
import type { Plan } from "../../run/plan/plan.js";
import type { Scheduler, Turn } from "../../run/plan/scheduler.js";
import { withoutRetired } from "../../run/plan/scheduler.js";
import type { Test } from "../../system/model.js";
import { isOfRole } from "../../system/roles.js";
import { aimOf, type Trial, TrialReader } from "../trials.js";
import { Counts, Coverage, type CoverageSample } from "./coverage.js";

/** What counts for how much beside a new order of two templates on a node. */
const WORTH = { needs: 0.5, test: 0.2, sequence: 0.02, state: 0.02, news: 0.01 };
/** How much of a test's past news is remembered each time that it runs again. */
const FADING = 0.5;
/** A node has a past only if tests keep coming back to it, so the last target has so many times the odds. */
const LOYALTY = 10;
/** This share of the tests is drawn by weight alone, so that one that logs nothing still gets its turns. */
const BLIND_SHARE = 0.1;
/** A new branch is news as a new template is, up to so many: one new path can have thousands. */
const MOST_BRANCHES = 50;
const ROLL = 2 ** 30;

type Standing = Pick<Trial, "nodes" | "down" | "leader">;

interface Choice {
  readonly test: Test;
  readonly target: string | undefined;
  readonly odds: number;
}

/** Chooses each test and its first target by what they are likely to bring that the run has not yet seen. */
export class Guide implements Scheduler, DrawSource {
  private readonly coverage = new Coverage();
  private readonly tried = new Counts();
  /** Among which nodes each test drew its first target, or `none`. */
  private readonly aims = new Map<string, string>();
  private readonly news = new Map<string, number>();
  private last: CoverageSample | undefined;
  private target: string | undefined;

  constructor(
    private tests: readonly Test[],
    private readonly chance: DrawSource,
    private readonly standing: () => Standing,
  ) {}

  next({ iteration, draws, isEligible }: Turn): Test | undefined {
    const eligible = this.tests.filter(isEligible);
    const now = this.standing();
    const roll = (name: string): number =>
      this.chance.between({ iteration, name, role: "test", repeat: 0 }, 0, ROLL - 1) / ROLL;
    const isBlind = roll("blind") < BLIND_SHARE;
    const choices = (eligible.length > 0 ? eligible : this.tests).flatMap((test) =>
      isBlind ? { test, target: undefined, odds: test.weight } : this.choicesFor(test, now),
    );
    let left = roll("test") * choices.reduce((sum, { odds }) => sum + odds, 0);
    for (const choice of choices) {
      left -= choice.odds;
      if (left >= 0 && choice !== choices.at(-1)) continue;
      this.target = choice.target;
      draws.choose("test", "test", [choice.test.name]);
      return choice.test;
    }
    return undefined;
  }

  retire(test: Test, role?: string): boolean {
    this.tests = withoutRetired(this.tests, test, role);
    return hasItems(this.tests);
  }

  choose<T extends Draw["value"]>(request: DrawRequest, among: readonly [T, ...T[]]): T {
    const ofTarget =
      request.role === ROLE_DRAW ? among.find((role) => isOfRole(this.target ?? "", `${role}`)) : undefined;
    if (ofTarget) return ofTarget;
    if (request.phase || !drawsNode(request)) return this.chance.choose(request, among);
    const aimed = among.find((name) => name === this.target);
    this.target = undefined;
    return aimed ?? this.chance.choose(request, among);
  }

  between(request: DrawRequest, least: number, most: number): number {
    return this.chance.between(request, least, most);
  }

  /** `branches` is how many branches of the nodes' code it was the first to take. */
  learn(trial: CoverageSample, branches = 0): void {
    const { test, verdict } = trial;
    if (trial.isFresh) this.forgetRecent();
    const aim = aimOf(trial);
    if (aim || !this.aims.has(test)) this.aims.set(test, aim?.role ?? "none");
    for (const key of Object.values(this.keysOf(test, aim && String(aim.value), trial))) this.tried.add(key);
    // What a failure logs is no reason to seek that failure again.
    const news = this.coverage.learn({ ...trial, lines: trial.lines.filter(({ isLate }) => !isLate) });
    const reached = verdict === "pass" ? Math.min(branches, MOST_BRANCHES) : 0;
    this.news.set(test, FADING * (this.news.get(test) ?? 0) + news + reached);
    this.last = trial;
    if (verdict === "fail" || verdict === "error") this.forgetRecent();
  }

  private forgetRecent(): void {
    this.last = undefined;
    this.coverage.forgetRecent();
  }

  private choicesFor(test: Test, now: Standing): Choice[] {
    const { name, weight } = test;
    const targets = candidatesOf(this.aims.get(name) ?? "up", now);
    const lastTarget = this.last && aimOf(this.last)?.value;
    const [ofAll, ofAllIfLeader] = [false, true].map((leads) =>
      now.nodes.reduce((sum, node) => sum + this.coverage.promise(name, node, false, leads), 0),
    );
    return (targets.length > 0 ? targets : [undefined]).map((target, _, all) => {
      const leads = target === now.leader;
      const ofTarget = target
        ? this.coverage.promise(name, target, true, leads) - this.coverage.promise(name, target, false, leads)
        : 0;
      const keys = this.keysOf(name, target, now);
      const worth =
        ((leads ? ofAllIfLeader : ofAll) ?? 0) +
        ofTarget +
        (this.tried.of(keys.needs) === 0 ? WORTH.needs : 0) +
        WORTH.test * this.tried.novelty(keys.test) +
        WORTH.sequence * this.tried.novelty(keys.sequence) +
        WORTH.state * this.tried.novelty(keys.state) +
        WORTH.news * (this.news.get(name) ?? 0);
      const loyalty =
        target === undefined ? LOYALTY / now.nodes.length : (lastTarget ?? target) === target ? LOYALTY : 1;
      return { test, target, odds: (weight * loyalty * worth ** 2) / all.length };
    });
  }

  private keysOf(
    test: string,
    target: string | undefined,
    now: Standing,
  ): Record<"needs" | "test" | "sequence" | "state", string> {
    const { last } = this;
    return {
      needs: `needs ${this.tests.find(({ name }) => name === test)?.needs}`,
      test,
      sequence: `${last?.test} > ${test} ${last && aimOf(last)?.value === target}`,
      state: `${test} @ ${now.down.length} ${target === now.leader}`,
    };
  }
}

function candidatesOf(role: string, { nodes, down, leader }: Standing): readonly string[] {
  if (role === "none") return [];
  if (role === "any") return nodes;
  const up = nodes.filter((node) => !down.includes(node));
  if (role === "down" || up.length === 0) return down;
  if (role === "leader" || role === "follower")
    return up.filter((node) => (node === leader) === (role === "leader"));
  return up;
}

/** The same run, with its tests and their first targets chosen by a guide. */
export function guided(plan: Plan): Plan {
  const reader = new TrialReader();
  const guide = new Guide(plan.tests, plan.draws, () => reader.now);
  let reached: Extract<JournalEvent, { type: "reached" }> | undefined;
  const hear = (event: JournalEvent): [] => {
    const trial = reader.add(event);
    if (event.type === "reached") reached = event;
    if (trial) guide.learn(trial, reached?.iteration === trial.iteration ? reached.branches : 0);
    return [];
  };
  return { ...plan, mode: "guided", scheduler: guide, draws: guide, hear };
}
