import { excerpt, printable } from "../../log/text.js";
import { Markup, markup } from "../markup.js";
import type { RecordedRun } from "../recorded-run.js";
import type { TimelineData, TimelineLane, TimelineTest } from "../timeline-data.js";
import type { Section } from "./parts.js";
import { NOTHING } from "./parts.js";
import { anchorsOf } from "./problems.js";

const MOST_LANES = 60;
const DETAIL_CHARS = 80;
const STATES = ["up", "leader", "down", "paused", "cut off", "impaired"];
const BUTTONS = [
  ["previous-failure", "← Failure", "Previous failure"],
  ["next-failure", "Failure →", "Next failure"],
  ["zoom-out", "−", "Zoom out"],
  ["zoom-in", "+", "Zoom in"],
  ["whole", "Whole run", "Whole run"],
];

const TRAFFIC_LEGEND = markup`<p class="legend">${[
  ["served", "succeeded"],
  ["down", "failed"],
  ["unknown", "unknown"],
  ["leader", "median latency"],
  ["up", "slowest"],
].map(([colour = "", text = ""]) => markup`<span><i class="${colour}"></i>${text}</span>`)}</p>`;

function lanesOf({ states, actions }: RecordedRun): TimelineLane[] {
  const lanes = new Map<string, TimelineLane>();
  const laneOf = (node: string): TimelineLane => {
    const lane = lanes.get(node) ?? { node: printable(node), states: [], actions: [] };
    lanes.set(node, lane);
    return lane;
  };
  for (const { at, node, state, leads } of states) laneOf(node).states.push([at, state, leads ? 1 : 0]);
  for (const { at, node, action, detail } of actions)
    laneOf(node).actions.push(detail ? [at, action, printable(detail.slice(0, DETAIL_CHARS))] : [at, action]);
  return [...lanes.values()];
}

export function timelineSection(run: RecordedRun): Section {
  const [anchors, lanes] = [anchorsOf(run), lanesOf(run)];
  const tests = run.played.map(
    ({ at, ms, iteration, isTest, name, result, time, targets, message = "", problem }): TimelineTest => [
      ...([at, ms, isTest ? iteration : 0, printable(name), result, time] as const),
      printable(targets.join(", ")),
      excerpt(printable(message)),
      (problem && anchors.get(problem)) ?? "",
    ],
  );
  const data: TimelineData = {
    totalMs: run.tally.elapsedMs,
    tests,
    lanes: lanes.slice(0, MOST_LANES).sort((a, b) => a.node.localeCompare(b.node, "en", { numeric: true })),
    traffic: run.traffic,
    resumedAt: run.resumedAt,
  };
  // Without a "<", nothing in the data can end its element.
  const json = new Markup(JSON.stringify(data).replaceAll("<", "\\u003c"));
  return {
    id: "timeline",
    title: "Timeline",
    lead:
      lanes.length > MOST_LANES ? `The first ${MOST_LANES} of ${lanes.length} nodes have a lane.` : undefined,
    body: markup`<div class="card timeline">
<div class="controls">${BUTTONS.map(([order = "", text = "", label = ""]) => markup`<button type="button" data-order="${order}" aria-label="${label}">${text}</button>`)}
<input type="number" min="1" max="${Math.max(1, run.tally.iterations)}" placeholder="Go to test" aria-label="Go to test">
<p class="legend">${STATES.map((state) => markup`<span><i class="${state.replace(" ", "-")}"></i>${state}</span>`)}</p></div>
<canvas class="overview" aria-hidden="true"></canvas>
<canvas class="lanes" tabindex="0" role="application" aria-label="Timeline of tests and nodes" aria-describedby="timeline-keys"></canvas>
${run.traffic.length > 0 ? TRAFFIC_LEGEND : NOTHING}<p id="timeline-keys" class="quiet keys"><kbd>←</kbd> <kbd>→</kbd> tests · <kbd>p</kbd> <kbd>n</kbd> failures · <kbd>−</kbd> <kbd>+</kbd> zoom · <kbd>0</kbd> whole run · drag to move</p>
<div class="chosen" aria-live="polite"></div><noscript>The timeline needs JavaScript.</noscript>
<script type="application/json" id="timeline-data">${json}</script></div>`,
  };
}
