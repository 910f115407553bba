import { groupBy } from "../../base/group-by.js";
import { FAULT_KINDS } from "../../faults/index.js";
import type { Draw, JournalEvent } from "../../journal/events.js";
import { type DrawRequest, type DrawSource, drawsNode, hasItems } from "../../run/plan/draws.js";
import type { Plan } from "../../run/plan/plan.js";
import type { Scheduler, Turn } from "../../run/plan/scheduler.js";
import { withoutRetired } from "../../run/plan/scheduler.js";
import type { Test } from "../../system/model.js";
import { type Trial, TrialReader } from "../trials.js";
import { Counts } from "./counts.js";
import { Novelty, type Sample } from "./novelty.js";
import { TimeOuts } from "./time-outs.js";

/** How much of a choice's past worth is remembered each time that it is made again. */
const FADING = 0.6;
/** Every choice is worth this much, so that one which brings nothing new still gets its turns. */
const LEAST_WORTH = 0.02;
/** A test that is unlike any that has run is worth so many times as much as one that brings only news. */
const UNTRIED_WORTH = 4;
const USUAL_WEIGHT = 10;
const PATIENT_ROUNDS = 2;
/** A choice that never shakes the cluster gets this much beside 1 for one that always does. */
const CALM_WORTH = 0.15;
/** How often an untried choice is supposed to shake the cluster. */
const SUPPOSED = { mild: 0, usual: 0.5, harsh: 1 };
/** A fault with one of these tags puts acknowledged data at risk. One that strikes a disk shakes the cluster only if that is the leader's. */
const RISKS = new Map([
  ["leader", SUPPOSED.harsh],
  ["beyond-tolerance", SUPPOSED.harsh],
  ["data", SUPPOSED.usual],
]);
/** How the bank and the load name the harshest of some values. */
const HARSH_VALUES: readonly unknown[] = ["all", "leader", "stall", "burst"];
/** Each kind of fault first meets the harshest value of each draw, so many times. */
const HARSH_TURNS = 2;
/** So many new branches of the nodes' code make a test wholly new. */
const MOST_BRANCHES = 5;
/** A range of numbers is cut into so many parts. */
const PARTS = 3;
/** A draw is paired with so many that came before it in its test. */
const PAIRED = 2;
/** A shorter gap between writes may be only the clients' own pace. */
const LEAST_OUTAGE_MS = 1000;
const ROLL = 2 ** 30;

interface Option<T> {
  readonly value: T;
  /** The same for all options that are alike, such as all followers. */
  readonly sort: string;
  /** By default 1. */
  readonly weight?: number;
  /** By default `SUPPOSED.usual`. */
  readonly supposed?: number;
}

export interface Effects {
  /** How many branches of the nodes' code it was the first to take. */
  readonly branches?: number;
  /** Whether the lead changed hands, or all clients went without writes. That is when data is at risk. */
  readonly isShaken?: boolean;
}

/** A mean in which the latest values count most. */
class Means {
  private readonly means = new Map<string, number>();

  of(key: string): number | undefined {
    return this.means.get(key);
  }

  add(key: string, value: number, atFirst = value): void {
    this.means.set(key, FADING * (this.of(key) ?? atFirst) + (1 - FADING) * value);
  }
}

function needsOf({ needs }: Test): Test["needs"] {
  return needs.filter((need) => need !== "downtime");
}

/** Each thing that it needs, such as a kind of fault, in each setting that its tags name. */
function traitsOf(test: Test): string[] {
  const [needs, { tags }] = [needsOf(test), test];
  return (needs.length > 0 ? needs : [""]).flatMap((need) =>
    ["", ...tags].map((tag) => `trait ${need} ${tag}`),
  );
}

function supposedOf(test: Test): number {
  const [needs, { tags }] = [needsOf(test), test];
  const isFault = needs.length > 0 || tags.includes("network");
  return Math.max(SUPPOSED.mild, ...(isFault ? tags.flatMap((tag) => RISKS.get(tag) ?? []) : []));
}

/** Makes each choice of a run: first what has not been tried, the harshest first, and then what has lately brought something new. */
export class Guide implements Scheduler, DrawSource {
  private readonly novelty = new Novelty();
  private readonly timeOuts = new TimeOuts();
  private readonly tried = new Counts();
  private readonly worths = new Means();
  private readonly shakes = new Means();
  private readonly durations = new Means();
  private turns = 0;
  private test = "";
  private faults: readonly string[] = [];
  /** The choices of the present test, in order. */
  private made: { readonly key: string; readonly supposed: number }[] = [];

  constructor(
    private tests: readonly Test[],
    private readonly chance: DrawSource,
    private readonly leader: () => string | undefined,
  ) {}

  next({ iteration, draws, isEligible }: Turn): Test | undefined {
    // A test that the cluster is never in the state for gets it prepared in the end.
    const eligible = this.tests.filter((one) => isEligible(one) || this.roundsWaited(one) >= PATIENT_ROUNDS);
    const due = [SUPPOSED.harsh, SUPPOSED.usual].map((supposed) =>
      eligible.filter((one) => this.tried.of(one.name) === 0 && supposedOf(one) === supposed),
    );
    const among = [...due, eligible].find(hasItems) ?? this.tests;
    if (!hasItems(among)) return undefined;
    const request = { iteration, name: "test", role: "test", repeat: 0 };
    const test = this.roll(request, among, (one) => {
      // A low weight makes a test rare, but does not put off its first turn.
      const weight = this.tried.of(one.name) > 0 ? one.weight : Math.max(one.weight, USUAL_WEIGHT);
      return weight * (this.worthOf(one) * this.harshness(one.name, supposedOf(one))) ** 2;
    });
    [this.test, this.made] = [test.name, []];
    this.faults = test.needs.filter((need) => FAULT_KINDS.some((kind) => kind === need));
    draws.choose("test", "test", [test.name]);
    return test;
  }

  retire(test: Test, role?: string): boolean {
    this.tests = withoutRetired(this.tests, test, role);
    return hasItems(this.tests);
  }

  choose<T extends Draw["value"]>(request: DrawRequest, among: readonly [T, ...T[]]): T {
    if (request.phase || request.role === "test") return this.chance.choose(request, among);
    const sortOf = (value: T): string =>
      drawsNode(request) ? `${String(value).replace(/\d+$/, "")} ${value === this.leader()}` : `${value}`;
    const sorts = groupBy(among, sortOf);
    // However many followers there are, the leader counts for as much as they do together.
    const weightOf = (sort: string): number => (drawsNode(request) ? 1 / (sorts.get(sort)?.length ?? 1) : 1);
    const hasLeader = drawsNode(request) && among.some((value) => value === this.leader());
    const [first, ...others] = among.map((value) => ({
      value,
      sort: sortOf(value),
      supposed:
        SUPPOSED[
          value === this.leader() || HARSH_VALUES.includes(value) ? "harsh" : hasLeader ? "mild" : "usual"
        ],
      weight: weightOf(sortOf(value)),
    }));
    return this.pick(request, [first as Option<T>, ...others]);
  }

  /** Each part of the range gets its turns. A delay is also cut at each of the system's time-outs. */
  between(request: DrawRequest, least: number, most: number): number {
    if (request.phase || request.name === "gap" || most - least < PARTS)
      return this.chance.between(request, least, most);
    const even = Array.from({ length: PARTS }, (_, at) => least + Math.floor((at * (most - least)) / PARTS));
    const timeOuts = request.role === "delay" ? this.timeOuts.within(least, most) : [];
    const starts = [...new Set([...even, ...timeOuts])].sort((a, b) => a - b);
    const [first, ...others] = starts.map((from, at) => ({
      value: [from, (starts[at + 1] ?? most + 1) - 1] as const,
      sort: `${even.findLastIndex((one) => one <= from)} ${timeOuts.findLastIndex((one) => one <= from)}`,
      supposed: ["delay", "traffic"].includes(request.role)
        ? (1 + even.findLastIndex((one) => one <= from)) / PARTS
        : SUPPOSED.usual,
    }));
    const [from, to] = this.pick(request, [first as Option<readonly [number, number]>, ...others]);
    return this.chance.between(request, from, to);
  }

  learn(
    trial: Sample & Pick<Trial, "test" | "verdict" | "ms">,
    { branches = 0, isShaken = false }: Effects = {},
  ): void {
    const news = Math.max(this.novelty.learn(trial), Math.min(1, branches / MOST_BRANCHES));
    const worth = trial.verdict === "pass" ? news : 0;
    const test = this.tests.find(({ name }) => name === trial.test);
    this.timeOuts.learn(trial);
    this.turns++;
    this.tried.add(trial.test);
    for (const trait of test ? traitsOf(test) : []) this.tried.add(trait);
    const choices = [{ key: trial.test, supposed: test ? supposedOf(test) : 0 }, ...this.made.splice(0)];
    for (const { key, supposed } of new Map(choices.map((one) => [one.key, one])).values()) {
      this.shakes.add(key, Number(isShaken), supposed);
      // Nearly all is new the first time, which says little about the second.
      this.worths.add(key, worth, 0);
    }
    for (const key of [trial.test, ""]) this.durations.add(key, trial.ms);
  }

  /** What a test has brought counts for what it has cost. */
  private worthOf(test: Test): number {
    const { name } = test;
    const speed = (this.durations.of("") ?? 1) / (this.durations.of(name) ?? 1);
    const brought = (this.worths.of(name) ?? 0) * Math.min(2, speed || 1);
    const alike = Math.min(...traitsOf(test).map((trait) => this.tried.of(trait)));
    const untried = UNTRIED_WORTH / (1 + this.tried.of(name)) / (1 + alike);
    return LEAST_WORTH + untried + this.roundsWaited(test) + brought;
  }

  /** How long a test has waited for its first turn, where a round has as many turns as there are tests. */
  private roundsWaited({ name }: Test): number {
    return this.tried.of(name) === 0 ? this.turns / this.tests.length : 0;
  }

  private harshness(key: string, supposed = SUPPOSED.usual): number {
    return CALM_WORTH + (this.shakes.of(key) ?? supposed);
  }

  /** Prefers the option that has met this test, and the draws just before it, least often. */
  private pick<T>(request: DrawRequest, options: readonly [Option<T>, ...Option<T>[]]): T {
    // The faults of a storm, and the nodes of a cluster, differ only in their numbers.
    const name = request.name.replace(/\d+/g, "");
    const partners = ["", this.test, ...this.made.slice(-PAIRED).map(({ key }) => key)];
    const pairsOf = (sort: string): string[] => partners.map((partner) => `${partner}\n${name}=${sort}`);
    const turnsOf = (sort: string): string[] => this.faults.map((fault) => `${fault} ${name}=${sort}`);
    const isDue = ({ sort, supposed = 0 }: Option<T>): boolean =>
      supposed >= SUPPOSED.harsh && turnsOf(sort).some((turn) => this.tried.of(turn) < HARSH_TURNS);
    const due = options.filter(isDue);
    const chosen = this.roll(request, hasItems(due) ? due : options, (one) => {
      const pairs = pairsOf(one.sort);
      const untried = pairs.reduce((sum, pair) => sum + this.tried.novelty(pair), 0) / pairs.length;
      const key = `${name}=${one.sort}`;
      const worth = LEAST_WORTH + untried + (this.worths.of(key) ?? 0) / 2;
      return (one.weight ?? 1) * (worth * this.harshness(key, one.supposed)) ** 2;
    });
    const { value, sort, supposed = SUPPOSED.usual } = chosen;
    if (options.length === 1) return value;
    for (const pair of [...pairsOf(sort), ...turnsOf(sort)]) this.tried.add(pair);
    this.made.push({ key: `${name}=${sort}`, supposed });
    return value;
  }

  private roll<T>(request: DrawRequest, among: readonly [T, ...T[]], oddsOf: (one: T) => number): T {
    const odds = among.map(oddsOf);
    const share = this.chance.between({ ...request, name: `${request.name} roll` }, 0, ROLL - 1) / ROLL;
    let left = share * odds.reduce((sum, one) => sum + one, 0);
    const drawn = odds.findIndex((one) => {
      left -= one;
      return left < 0;
    });
    return among.at(drawn) ?? among[0];
  }
}

/** `leader` is the one that led as the test began. */
function shakes(event: JournalEvent, leader: string | undefined): boolean {
  if (event.type === "state") return event.leads === true && event.node !== leader;
  return event.type === "clients" && event.outages.some(({ ms }) => ms > LEAST_OUTAGE_MS);
}

/** The same run, with its tests and their draws chosen by a guide. */
export function guided(plan: Plan): Plan {
  const reader = new TrialReader();
  const guide = new Guide(plan.tests, plan.draws, () => reader.now.leader);
  let [effects, leader]: [Effects, string | undefined] = [{}, undefined];
  const hear = (event: JournalEvent): [] => {
    const trial = reader.add(event);
    if (event.type === "begin") [effects, leader] = [{}, reader.now.leader];
    else if (event.type === "reached") effects = { ...effects, branches: event.branches };
    else if (shakes(event, leader)) effects = { ...effects, isShaken: true };
    if (trial) guide.learn(trial, effects);
    return [];
  };
  return { ...plan, mode: "guided", scheduler: guide, draws: guide, hear };
}
