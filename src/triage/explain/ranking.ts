// Statistical debugging, after Liblit and others (PLDI 2005). It knows predicates only by their numbers.
import { binomialTail, hypergeometricTail } from "./significance.js";

const Z_95 = 1.96;
/** The chance, over all predicates together, that failures at random are given a cause. */
const FALSE_ALARM = 0.01;
const MOST_CAUSES = 10;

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

function best(observations: readonly Observation[], predicates: readonly Predicate[]): Ranked | undefined {
  const siteCount = predicates.reduce((most, { site }) => Math.max(most, site), EVERYWHERE) + 1;
  const [held, seen] = [new Totals(predicates.length), new Totals(siteCount)];
  for (const observation of observations) {
    held.add(observation.held, observation);
    seen.add([EVERYWHERE, ...observation.seen], observation);
  }
  const all = seen.at(EVERYWHERE);
  const familyCount = new Set(predicates.map(({ family }) => family)).size;
  let [top, topScore]: [Ranked | undefined, number] = [undefined, 0];
  for (const [predicate, { site, family }] of predicates.entries()) {
    const [own, around] = [held.at(predicate), seen.at(site)];
    if (own.failing < 2) continue;
    const [failure, context] = [own.failing / own.runs, around.failing / around.runs];
    const increase = failure - context;
    const variance = (failure * (1 - failure)) / own.runs + (context * (1 - context)) / around.runs;
    if (increase <= Z_95 * Math.sqrt(variance)) continue;
    const importance = 2 / (1 / increase + Math.log(all.failing) / Math.log(own.failing));
    if (importance * family.favour <= topScore) continue;
    // Among thousands of predicates, some pass the 95% interval by chance, whether that strikes by the run or by the second.
    const chance = Math.max(
      hypergeometricTail(own.failing, own.runs, around.failing, around.runs),
      binomialTail(own.failing, around.failing, own.exposure / around.exposure),
    );
    if (chance > FALSE_ALARM / familyCount / family.size) continue;
    const [failing, passing] = [own.failing, own.runs - own.failing];
    const otherwise = { failing: all.failing - failing, passing: all.runs - all.failing - passing };
    top = { predicate, failing, passing, otherwise, context, increase, importance };
    topScore = importance * family.favour;
  }
  return top;
}

/** The top predicate, then the top one of the runs in which that was false, and so on: one for each bug. */
export function rank(observations: readonly Observation[], predicates: readonly Predicate[]): Ranked[] {
  const causes: Ranked[] = [];
  for (let left = observations; causes.length < MOST_CAUSES; ) {
    const top = best(left, predicates);
    if (!top) break;
    causes.push(top);
    left = left.filter(({ held }) => !held.includes(top.predicate));
  }
  return causes;
}
