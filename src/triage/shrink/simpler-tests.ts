// Plainer tests that do a part of what another did, as `restart` does of `restart-one-by-one`.
import type { Draw } from "../../journal/events.js";
import { drawsNode } from "../../run/plan/draws.js";
import type { ReplayedTest } from "../script.js";
import { aimOf } from "../trials.js";
import type { Sequence } from "./moves.js";

/** What the bank's first tests do to their victim. They can stand in even if the run never played them. */
const FIRST_TESTS: Readonly<Record<string, readonly string[]>> = {
  stop: ["stop"],
  restart: ["stop", "start"],
  crash: ["crash", "start"],
  pause: ["pause"],
  isolate: ["isolate"],
};

function supposed(test: string, like: ReplayedTest): ReplayedTest {
  const actions = (FIRST_TESTS[test] ?? []).map((action) => ({ action, node: "n1", time: 0, isLate: false }));
  return {
    ...like,
    test,
    actions,
    draws: [{ name: "victim", role: "up", value: "n1" }],
    prepared: [],
    verdict: "pass",
  };
}

/** Lower is plainer: what it does, then whether it needs the leader, then how much it draws. */
function intricacyOf({ actions, draws }: ReplayedTest): number {
  const own = draws.filter(({ name, role }) => role !== "setting" && name !== "gap");
  return (
    100 * actions.length + (own.some(({ role }) => role === "leader") ? 10 : 0) + Math.min(9, own.length)
  );
}

function nodesOf(steps: Sequence): string[] {
  return [...new Set(steps.flatMap(({ actions }) => actions.map(({ node }) => node)))];
}

function actionsOf(steps: Sequence, node: string): string[] {
  return steps.flatMap(({ actions }) => actions.flatMap((step) => (step.node === node ? step.action : [])));
}

function isPartOf(part: readonly string[], whole: readonly string[]): boolean {
  return whole.reduce((at, action) => at + Number(part[at] === action), 0) === part.length;
}

/** A test of one node, as it would be played on another in the place of a step. */
function recast(sample: ReplayedTest, node: string, replaced: ReplayedTest): ReplayedTest {
  const from = String(aimOf(sample)?.value);
  const swapped = (name: string): string => (name === from ? node : name === node ? from : name);
  const moved = (draw: Draw): Draw =>
    drawsNode(draw)
      ? { ...draw, value: swapped(String(draw.value)) }
      : { ...draw, name: draw.name.replace(/^[^/]+(?=\/)/, swapped) };
  const actions = sample.actions.map((step) => ({ ...step, node }));
  return { ...replaced, test: sample.test, draws: sample.draws.map(moved), actions, prepared: [] };
}

export class SimplerTests {
  /** For each series of actions on one node, the plainest test that the run saw do just that. The longest come first. */
  private readonly samples: readonly ReplayedTest[];

  constructor(played: Sequence, applies: (test: string) => boolean) {
    const unplayed = Object.keys(FIRST_TESTS).filter(
      (name) => applies(name) && !played.some(({ test }) => test === name),
    );
    const guesses = played.slice(0, 1).flatMap((like) => unplayed.map((test) => supposed(test, like)));
    const plainest = new Map<string, ReplayedTest>();
    for (const step of [...played, ...guesses]) {
      const [node, ...others] = nodesOf([step]);
      if (
        !node ||
        node !== aimOf(step)?.value ||
        others.length + step.prepared.length > 0 ||
        step.verdict === "skip"
      )
        continue;
      const key = actionsOf([step], node).join();
      const rival = plainest.get(key);
      if (!rival || (intricacyOf(step) - intricacyOf(rival) || step.test.length - rival.test.length) < 0)
        plainest.set(key, step);
    }
    this.samples = [...plainest.values()].sort((a, b) => b.actions.length - a.actions.length);
  }

  /** With tests of any node in the place of the leader's, so that meeting the same node again takes no luck in elections. */
  unbound(steps: Sequence): Sequence {
    return steps.map((step) => {
      const [aim, nodes] = [aimOf(step), nodesOf([step])];
      if (aim?.role !== "leader" || nodes.length !== 1) return step;
      const actions = actionsOf([step], String(aim.value)).join();
      const sample = this.samples.find(
        (one) => aimOf(one)?.role !== "leader" && one.actions.map(({ action }) => action).join() === actions,
      );
      return sample ? recast(sample, String(aim.value), step) : step;
    });
  }

  /** With one test in the place of two in a row that did to a node what it does. */
  merging(steps: Sequence): Sequence[] {
    return this.replacing(steps, 2, (sample, window, node) =>
      window.every((step) => !isPartOf(actionsOf([sample], node), actionsOf([step], node))),
    );
  }

  simplifying(steps: Sequence): Sequence[] {
    return this.replacing(steps, 1, (sample, window) =>
      window.every((step) => sample.test !== step.test && intricacyOf(sample) < intricacyOf(step)),
    );
  }

  private replacing(
    steps: Sequence,
    width: number,
    isGain: (sample: ReplayedTest, window: Sequence, node: string) => boolean,
  ): Sequence[] {
    return steps.slice(0, steps.length - width + 1).flatMap((first, at) => {
      const window = steps.slice(at, at + width);
      const shared = nodesOf(window).filter((node) => nodesOf(steps.toSpliced(at, width)).includes(node));
      return this.samples.flatMap((sample) =>
        (shared.length > 0 ? shared : nodesOf(window)).flatMap((node) => {
          const step = recast(sample, node, first);
          const fits =
            isPartOf(actionsOf([step], node), actionsOf(window, node)) && isGain(step, window, node);
          return fits ? [steps.toSpliced(at, width, step)] : [];
        }),
      );
    });
  }
}
