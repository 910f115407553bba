// Predicates on the test, the cluster's state and what was drawn.
import { formatDuration } from "../../base/duration.js";
import type { Draw } from "../../journal/events.js";
import { drawsNode } from "../../run/plan/draws.js";
import type { Trial } from "../trials.js";
import type { PredicateSink } from "./predicates.js";

/** A draw with more values than this is split at its deciles. */
const MOST_VALUES = 8;
const DECILES = [1, 2, 3, 4, 5, 6, 7, 8, 9];

/** A draw for a node's start is the same draw whichever node that is. */
function subjectOf(test: string, { name, role }: Draw): string {
  return role === "setting" ? `a node starts with ${name.replace(/^.*\//, "")}` : `${test} draws ${name}`;
}

export class Circumstances {
  private readonly cuts = new Map<string, number[]>();

  constructor(trials: readonly Trial[]) {
    const drawn = new Map<string, number[]>();
    for (const { test, draws } of trials)
      for (const draw of draws) {
        if (typeof draw.value !== "number") continue;
        const values = drawn.get(subjectOf(test, draw)) ?? [];
        drawn.set(subjectOf(test, draw), values);
        values.push(draw.value);
      }
    for (const [subject, values] of drawn) {
      if (new Set(values).size <= MOST_VALUES) continue;
      values.sort((a, b) => a - b);
      this.cuts.set(
        subject,
        DECILES.map((tenth) => values[Math.floor((values.length * tenth) / 10)] ?? 0),
      );
    }
  }

  describe(trial: Trial, sink: PredicateSink): void {
    const { test, down, leader, boot } = trial;
    sink.holds("single", `the test is ${test}`);
    const states = [
      down.length === 0
        ? "all nodes are up"
        : down.length === 1
          ? "1 node is down"
          : `${down.length} nodes are down`,
      leader ? `${leader} leads` : "no node leads",
      ...(leader && (boot.speeds[leader] ?? 1) < 1 ? ["the leader is slow"] : []),
      ...Object.entries(boot.settings).map(([name, value]) => `${name} is ${value}`),
      ...Object.entries(boot.speeds).flatMap(([node, share]) => (share < 1 ? `${node} is slow` : [])),
    ];
    for (const state of states) {
      sink.holds("single", state);
      sink.holds("refinement", `${test} runs while ${state}`);
    }
    for (const draw of trial.draws) this.describeDraw(trial, draw, sink);
  }

  private describeDraw(trial: Trial, draw: Draw, sink: PredicateSink): void {
    const { name, role, value } = draw;
    if (drawsNode(draw)) {
      for (const trait of traitsOf(String(value), trial))
        sink.holds("refinement", `the ${name} of ${trial.test} is ${trait}`);
      return;
    }
    const subject = subjectOf(trial.test, draw);
    const cuts = this.cuts.get(subject);
    const shown = (number: number): string =>
      role === "delay" ? formatDuration(Math.max(0, number)) : `${number}`;
    if (!cuts)
      sink.holds("refinement", `${subject} = ${role === "delay" ? shown(Number(value)) : value}`, subject);
    for (const cut of cuts ?? [])
      sink.holds(
        "refinement",
        `${subject} of ${Number(value) <= cut ? "at most" : "more than"} ${shown(cut)}`,
        subject,
      );
  }
}

/** All that can be said of a node as a test begins. */
export function traitsOf(node: string, { leader, boot }: Trial): string[] {
  const [share, role] = [boot.speeds[node], node.replace(/\d+$/, "")];
  return [
    node,
    ...(role === "n" ? [] : [`a ${role} node`]),
    ...(leader ? [node === leader ? "the leader" : "a follower"] : []),
    ...(share === undefined
      ? []
      : share < 1
        ? ["a slow node", `a node at ${Math.round(share * 100)}% speed`]
        : ["a fast node"]),
  ];
}
