// Statistical debugging, after Liblit and others (PLDI 2005). It knows predicates only by their numbers.
import { binomialTail, hypergeometricTail } from "./significance.js";

const Z_95 = 1.96;
/** The chance, over all predicates together, that failures at random are given a cause. */
const FALSE_ALARM = 0.01;
const MOST_CAUSES = 10;
/** A predicate is a lucky part of another that has this share of its failures, unless its rate is higher beyond this chance. */
const [SAME_FAILURES, TRULY_HIGHER] = [0.9, 1e-4];

/** The site of predicates that every run observes. */
export const EVERYWHERE = 0;

export interface Observation {
  readonly failed: boolean;
  /** How long it gave a failure at random to strike. */
  readonly exposure: number;
  /** The predicates that were true, and the sites beside `EVERYWHERE` that were seen, each once. */
  readonly held: Iterable<number> & { includes(predicate: number): boolean };
  readonly seen: Iterable<number>;
}

/** Predicates of one sort. */
export interface Family {
  /** How many of them could have been put forward. */
  size: number;
  /** Up to 1. It is less for a sort that says less, which must then explain more to come first. */
  readonly favour: number;
}

export interface Predicate {
  readonly site: number;
  readonly family: Family;
}

export interface Ranked {
  readonly predicate: number;
  /** The runs in which it was true, and all the others. Those that an earlier cause explains are in neither. */
  readonly failing: number;
  readonly passing: number;
  readonly otherwise: { readonly failing: number; readonly passing: number };
  readonly context: number;
  readonly increase: number;
  readonly importance: number;
}

class Totals {
  readonly runs: Float64Array;
  readonly failing: Float64Array;
  readonly exposure: Float64Array;

  constructor(size: number) {
    [this.runs, this.failing, this.exposure] = [
      new Float64Array(size),
      new Float64Array(size),
      new Float64Array(size),
    ];
  }

  add(places: Iterable<number>, { failed, exposure }: Observation): void {
    for (const at of places) {
      this.runs[at] = (this.runs[at] ?? 0) + 1;
      this.exposure[at] = (this.exposure[at] ?? 0) + exposure;
      if (failed) this.failing[at] = (this.failing[at] ?? 0) + 1;
    }
  }

  at(place: number): { runs: number; failing: number; exposure: number } {
    return {
      runs: this.runs[place] ?? 0,
      failing: this.failing[place] ?? 0,
      exposure: this.exposure[place] ?? 0,
    };
  }
}

/** How much likelier the verdicts are with one rate where it is true and another elsewhere than with one for all. */
function evidenceFor({ failing, passing, otherwise }: Ranked): number {
  const fit = (...counts: readonly [number, number]): number =>
    counts.reduce((sum, count) => sum + (count && count * Math.log(count / (counts[0] + counts[1]))), 0);
  return (
    fit(failing, passing) +
    fit(otherwise.failing, otherwise.passing) -
    fit(failing + otherwise.failing, passing + otherwise.passing)
  );
}

/** The counts over some runs. */
class Census {
  private readonly held: Totals;
  private readonly seen: Totals;

  constructor(
    private readonly observations: readonly Observation[],
    private readonly predicates: readonly Predicate[],
  ) {
    const siteCount = predicates.reduce((most, { site }) => Math.max(most, site), EVERYWHERE) + 1;
    [this.held, this.seen] = [new Totals(predicates.length), new Totals(siteCount)];
    for (const observation of observations) {
      this.held.add(observation.held, observation);
      this.seen.add([EVERYWHERE, ...observation.seen], observation);
    }
  }

  private scoreOf(predicate: number): Ranked {
    const [own, around, all] = [this.held.at(predicate), this.around(predicate), this.seen.at(EVERYWHERE)];
    const [failing, passing, context] = [own.failing, own.runs - own.failing, around.failing / around.runs];
    const increase = failing / own.runs - context;
    const importance = 2 / (1 / increase + Math.log(all.failing) / Math.log(failing));
    const otherwise = { failing: all.failing - failing, passing: all.runs - all.failing - passing };
    return { predicate, failing, passing, otherwise, context, increase, importance };
  }

  /** The most important predicate or, if that is only a lucky part of a wider one, the likeliest of those. */
  top(): Ranked | undefined {
    const first = this.best(({ importance }) => importance);
    if (!first) return undefined;
    const shared = new Totals(this.predicates.length);
    for (const one of this.observations)
      if (one.failed && one.held.includes(first.predicate)) shared.add(one.held, one);
    const isWider = ({ predicate, failing, passing }: Ranked): boolean =>
      failing > first.failing &&
      shared.at(predicate).failing >= SAME_FAILURES * first.failing &&
      hypergeometricTail(
        first.failing,
        Math.min(first.failing + first.passing, failing + passing),
        failing,
        failing + passing,
      ) > TRULY_HIGHER;
    return this.best((score) =>
      score.predicate === first.predicate || isWider(score) ? evidenceFor(score) : 0,
    );
  }

  private best(measure: (score: Ranked) => number): Ranked | undefined {
    const familyCount = new Set(this.predicates.map(({ family }) => family)).size;
    let [top, topWorth]: [Ranked | undefined, number] = [undefined, 0];
    for (const [predicate, { family }] of this.predicates.entries()) {
      if (this.held.at(predicate).failing < 2) continue;
      const score = this.scoreOf(predicate);
      const worth = measure(score) * family.favour;
      if (worth > topWorth && this.isSound(score, FALSE_ALARM / familyCount / family.size))
        [top, topWorth] = [score, worth];
    }
    return top;
  }

  private around(predicate: number): ReturnType<Totals["at"]> {
    return this.seen.at(this.predicates[predicate]?.site ?? EVERYWHERE);
  }

  private isSound({ predicate, increase, context }: Ranked, mostChance: number): boolean {
    const [own, around, failure] = [this.held.at(predicate), this.around(predicate), context + increase];
    const variance = (failure * (1 - failure)) / own.runs + (context * (1 - context)) / around.runs;
    // Among thousands of predicates, some pass the 95% interval by chance, whether that strikes by the run or by the second.
    return (
      increase > Z_95 * Math.sqrt(variance) &&
      hypergeometricTail(own.failing, own.runs, around.failing, around.runs) <= mostChance &&
      binomialTail(own.failing, around.failing, own.exposure / around.exposure) <= mostChance
    );
  }
}

/** The top predicate, then the top one of the runs in which that was false, and so on: one for each bug. */
export function rank(observations: readonly Observation[], predicates: readonly Predicate[]): Ranked[] {
  const causes: Ranked[] = [];
  for (let left = observations; causes.length < MOST_CAUSES; ) {
    const top = new Census(left, predicates).top();
    if (!top) break;
    causes.push(top);
    left = left.filter(({ held }) => !held.includes(top.predicate));
  }
  return causes;
}
