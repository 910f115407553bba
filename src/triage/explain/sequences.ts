// Predicates on what a test follows: other tests, and what was done to the same node or to another.
import type { NodeAction } from "../../cluster/node.js";
import type { Trial } from "../trials.js";
import { traitsOf } from "./circumstances.js";
import type { Witness } from "./predicates.js";

/** How far back a test is looked for, and how many actions of a node's life are remembered. */
const [RECENT_TESTS, MOST_REMEMBERED] = [4, 6];

const NOUNS: Partial<Record<NodeAction, string>> = {
  isolate: "a partition",
  sever: "a cut link",
  flap: "a flapping link",
  impair: "a bad link",
  reset: "a connection reset",
  slow: "a slowdown",
  squeeze: "memory pressure",
  "fill-disk": "a full disk",
  "shift-clock": "a clock shift",
  "lose-data": "data loss",
  corrupt: "a damaged file",
  fence: "fencing",
};

/** Something done to a node, with each name that it goes by. */
interface Event {
  readonly node: string;
  readonly nouns: readonly string[];
  readonly beginsLife: boolean;
}

/** For each of its deeds that is a start after a graceful stop, how long after. */
function downtimesOf({ deeds }: Trial): (number | undefined)[] {
  const stoppedAt = new Map<string, number | undefined>();
  return deeds.map(({ action, node, time }) => {
    const since = stoppedAt.get(node);
    if (action === "start" || action === "stop") stoppedAt.set(node, action === "stop" ? time : undefined);
    return action === "start" && since !== undefined ? time - since : undefined;
  });
}

/** Must be shown a run's tests in order. */
export class Sequences {
  private readonly quickMs: number;
  private past: { readonly trial: Trial; readonly events: readonly Event[] }[] = [];
  private readonly lives = new Map<string, string[]>();

  constructor(trials: readonly Trial[]) {
    const downtimes = trials
      .flatMap(downtimesOf)
      .filter((ms) => ms !== undefined)
      .sort((a, b) => a - b);
    this.quickMs = (downtimes[Math.floor(downtimes.length * 0.75)] ?? 0) / 2;
  }

  /** Returns the test before, unless a failure or a boot came between. */
  describe(trial: Trial, witness: Witness): Trial | undefined {
    if (trial.isFresh) this.forget();
    const events = this.eventsOf(trial);
    const previous = this.past.at(-1)?.trial;
    this.describeTests(trial, events, witness);
    this.describeActions(trial, events, witness);
    this.past = [...this.past, { trial, events }].slice(-RECENT_TESTS);
    if (trial.verdict === "fail" || trial.verdict === "error") this.forget();
    return previous;
  }

  private forget(): void {
    this.past = [];
    this.lives.clear();
  }

  private eventsOf(trial: Trial): Event[] {
    const downtimes = downtimesOf(trial);
    return trial.deeds.flatMap(({ action, node, isLate }, at) => {
      const ms = downtimes[at];
      const restarts =
        ms === undefined ? [] : ms <= this.quickMs ? ["a restart", "a quick restart"] : ["a restart"];
      return isLate
        ? []
        : { node, nouns: [...restarts, NOUNS[action] ?? `a ${action}`], beginsLife: action === "start" };
    });
  }

  private describeTests({ test }: Trial, events: readonly Event[], witness: Witness): void {
    const [last, before] = this.past.toReversed();
    for (const { trial } of this.past)
      witness.holds("actionPair", `${test} comes within ${RECENT_TESTS} tests of ${trial.test}`);
    if (!last) return;
    const nodes = new Set(events.map(({ node }) => node));
    const shared = last.events.filter(({ node }) => nodes.has(node));
    witness.holds("single", `the test before is ${last.trial.test}`);
    witness.holds("testPair", `${test} follows ${last.trial.test}`);
    if (nodes.size > 0 && last.events.length > 0)
      witness.holds(
        "testPair",
        `${test} follows ${last.trial.test} on ${shared.length > 0 ? "the same" : "another"} node`,
      );
    for (const noun of shared.flatMap(({ nouns }) => nouns))
      witness.holds("actionPair", `${test} follows ${noun} on the same node`);
    if (!before) return;
    const three = `${test} follows ${before.trial.test} and then ${last.trial.test}`;
    witness.holds("triple", three);
    if (before.events.some((first) => shared.some(({ node }) => node === first.node)))
      witness.holds("triple", `${three} on the same node`);
  }

  private describeActions(trial: Trial, events: readonly Event[], witness: Witness): void {
    const nodesOf = new Map<string, Set<string>>();
    const note = ({ node, nouns }: Event): void => {
      for (const noun of nouns) nodesOf.set(noun, (nodesOf.get(noun) ?? new Set<string>()).add(node));
    };
    for (const event of this.past.at(-1)?.events ?? []) note(event);
    for (const event of events) {
      const { node, nouns, beginsLife } = event;
      const life = this.lives.get(node) ?? [];
      for (const noun of nouns) {
        witness.holds("single", `the test has ${noun}`);
        for (const trait of traitsOf(node, trial)) witness.holds("refinement", `${noun} befalls ${trait}`);
        for (const [earlier, nodes] of nodesOf) {
          if (nodes.has(node)) witness.holds("actionPair", `${noun} follows ${earlier} on the same node`);
          if (nodes.size > Number(nodes.has(node)))
            witness.holds("actionPair", `${noun} follows ${earlier} on another node`);
        }
        for (const [at, second] of life.entries()) {
          witness.holds("refinement", `${noun} follows ${second} in the same life of a node`);
          for (const first of life.slice(0, at))
            witness.holds("triple", `${noun} follows ${first} and then ${second} in the same life of a node`);
        }
      }
      note(event);
      const [noun = ""] = nouns;
      this.lives.set(
        node,
        beginsLife ? [] : life.at(-1) === noun ? life : [...life, noun].slice(-MOST_REMEMBERED),
      );
    }
  }
}
