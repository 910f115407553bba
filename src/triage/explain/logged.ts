// Predicates on the log's templates and their order. Nothing counts that came once a failure may have begun.
import { type Trial, targetsOf } from "../trials.js";
import type { PredicateSink } from "./predicates.js";

/** The orders that are looked at are those of templates at most so far apart in a failing test, and only the commonest. */
const [NEAR, MOST_ORDERS] = [3, 500];
const ALL_NODES = "";

/** For each node, and for all together, the place of each template's first line. */
function placesOf({ lines }: Trial): Map<string, Map<string, number>> {
  const streams = new Map<string, Map<string, number>>();
  for (const { template, node, isLate } of lines)
    for (const stream of isLate ? [] : [node, ALL_NODES]) {
      const places = streams.get(stream) ?? new Map<string, number>();
      streams.set(stream, places);
      if (!places.has(template)) places.set(template, places.size);
    }
  return streams;
}

export class Logged {
  /** How many orders could have been put forward. */
  readonly possibleOrders: number;
  private readonly orders: (readonly [first: string, second: string])[];

  constructor(trials: readonly Trial[]) {
    const counts = new Map<string, number>();
    for (const trial of trials.filter(({ verdict }) => verdict === "fail"))
      for (const places of placesOf(trial).values()) {
        const templates = [...places.keys()];
        for (const [at, first] of templates.entries())
          for (const second of templates.slice(at + 1, at + 1 + NEAR))
            counts.set(`${first}\n${second}`, (counts.get(`${first}\n${second}`) ?? 0) + 1);
      }
    this.orders = [...counts]
      .sort(([, a], [, b]) => b - a)
      .slice(0, MOST_ORDERS)
      .map(([pair]) => pair.split("\n") as [string, string]);
    const kinds = new Set<string>();
    for (const { lines } of trials) for (const { template } of lines) kinds.add(template);
    this.possibleOrders = 2 * kinds.size ** 2;
  }

  describe(trial: Trial, previous: Trial | undefined, sink: PredicateSink): void {
    const targets = new Set(targetsOf(trial));
    for (const { template, node } of previous?.lines ?? []) {
      sink.holds("line", `the test before logs "${template}"`);
      if (targets.has(node))
        sink.holds("lineOrder", `${trial.test} hits a node that has just logged "${template}"`);
    }
    for (const [stream, places] of placesOf(trial)) {
      if (stream === ALL_NODES)
        for (const template of places.keys()) sink.holds("line", `a node logs "${template}"`);
      for (const [first, second] of this.orders) {
        const [a, b] = [places.get(first), places.get(second)];
        if (a === undefined || b === undefined) continue;
        const words = `${stream === ALL_NODES ? "the log has" : "one node logs"} "${first}" before "${second}"`;
        if (a < b) sink.holds("lineOrder", words, words);
        else sink.sees(words);
      }
    }
  }
}
