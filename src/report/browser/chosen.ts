import { formatDuration } from "../../base/duration.js";
import type { TimelineData, TimelineLane, TimelineTest } from "../timeline-data.js";
import { element } from "./dom.js";
import { describeTraffic } from "./traffic.js";
import { eachWithin, placeAt } from "./viewport.js";

const MOST_STEPS = 40;
const RESULTS = {
  pass: "passed",
  fail: "failed",
  known: "failed as known",
  error: "had no verdict",
  skip: "was skipped",
};

function stepsOf(lanes: readonly TimelineLane[], from: number, to: number): HTMLElement[] {
  const steps: [at: number, text: string][] = [];
  for (const { node, actions, states } of lanes) {
    eachWithin(actions, { from, to }, ([at, action, detail]) => {
      if (at >= from && at < to)
        steps.push([at, `${action} ${node}${detail && detail !== node ? ` (${detail})` : ""}`]);
    });
    let led = 1;
    eachWithin(states, { from, to }, ([at, , leads]) => {
      if (leads > led && at >= from) steps.push([at, `${node} leads`]);
      led = leads;
    });
  }
  steps.sort(([a], [b]) => a - b);
  const items = steps
    .slice(0, MOST_STEPS)
    .map(([at, text]) => element("li", "", element("span", "quiet", `+${formatDuration(at - from)} `), text));
  return steps.length > MOST_STEPS
    ? [...items, element("li", "", `and ${steps.length - MOST_STEPS} more`)]
    : items;
}

/** All that the picture shows of one test, in words. */
export function describeChosen(test: TimelineTest, { lanes, traffic }: TimelineData): HTMLElement[] {
  const [at, ms, number, name, result, time, targets, message, anchor] = test;
  const before = lanes.flatMap(({ node, states }) => {
    const [since = Number.POSITIVE_INFINITY, state, leads] = states[placeAt(states, at - 1)] ?? [];
    return since >= at || state === "gone" ? [] : `${node} ${leads ? "leader" : state}`;
  });
  const link = element("a", "", "see the problem");
  link.href = `#${anchor}`;
  const facts = [
    `${formatDuration(ms)} from ${new Date(time).toISOString().slice(11, 23)} UTC`,
    ...(before.length > 0 ? [`before it: ${before.join(", ")}`] : []),
    ...describeTraffic(traffic, at, at + ms),
  ];
  return [
    element(
      "p",
      "",
      element("b", "", `${number > 0 ? `Test ${number}: ` : ""}${name}${targets ? ` on ${targets}` : ""} `),
      element("b", `count-${result}`, RESULTS[result]),
      element("span", "quiet", ` · ${facts.join(" · ")}`),
    ),
    ...(message ? [element("p", "", element("code", "", message), " ", anchor && link)] : []),
    element("ol", "steps", ...stepsOf(lanes, at, at + ms)),
  ];
}
