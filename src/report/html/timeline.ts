import { groupBy } from "../../base/group-by.js";
import { excerpt, printable } from "../../base/printable.js";
import { Markup, markup } from "../markup.js";
import type { Played, RecordedRun } from "../recorded-run.js";
import type { TimelineData, TimelineLane, TimelineTest } from "../timeline-data.js";
import { plural } from "../wording.js";
import { NOTHING, type Section } from "./parts.js";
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

function lanesOf({ states, actions }: Pick<RecordedRun, "states" | "actions">): TimelineLane[] {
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

/** `firstPlace` is that of its first test among those of all jobs. */
function cardOf(
  run: RecordedRun,
  job: number,
  played: readonly Played[],
  lanes: TimelineLane[],
  firstPlace: number,
): Markup {
  const [anchors, traffic, suffix] = [anchorsOf(run), run.traffic.get(job) ?? [], job > 0 ? `-${job}` : ""];
  const tests = played.map(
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
    traffic,
    resumedAt: run.resumedAt,
  };
  // Without a "<", nothing in the data can end its element.
  const json = new Markup(JSON.stringify(data).replaceAll("<", "\\u003c"));
  return markup`<div class="card timeline" data-first="${firstPlace}">
<div class="controls">${BUTTONS.map(([order = "", text = "", label = ""]) => markup`<button type="button" data-order="${order}" aria-label="${label}">${text}</button>`)}
<input type="number" min="1" max="${Math.max(1, run.tally.jobs.highestTest)}" placeholder="Go to test" aria-label="Go to test">
<p class="legend">${STATES.map((state) => markup`<span><i class="${state.replace(" ", "-")}"></i>${state}</span>`)}</p></div>
<canvas class="overview" aria-hidden="true"></canvas>
<canvas class="lanes" tabindex="0" role="application" aria-label="Timeline of tests and nodes" aria-describedby="timeline-keys${suffix}"></canvas>
${traffic.length > 0 ? TRAFFIC_LEGEND : NOTHING}<p id="timeline-keys${suffix}" class="quiet keys"><kbd>←</kbd> <kbd>→</kbd> tests · <kbd>p</kbd> <kbd>n</kbd> failures · <kbd>−</kbd> <kbd>+</kbd> zoom · <kbd>0</kbd> whole run · drag to move</p>
<div class="chosen" aria-live="polite"></div><noscript>The timeline needs JavaScript.</noscript>
<script type="application/json" id="timeline-data${suffix}">${json}</script></div>`;
}

/** Each job has a timeline of its own. The first that has a problem is open. */
export function timelineSection(run: RecordedRun): Section {
  const byJob = <T extends { readonly job: number }>(all: readonly T[]): Map<number, T[]> =>
    groupBy(all, ({ job }) => job);
  const [states, actions] = [byJob(run.states), byJob(run.actions)];
  const shown = (run.played.find(({ problem }) => problem) ?? run.played[0])?.job;
  let [place, mostLanes] = [0, 0];
  const cards = [...byJob(run.played)].map(([job, played]) => {
    const lanes = lanesOf({ states: states.get(job) ?? [], actions: actions.get(job) ?? [] });
    const card = cardOf(run, job, played, lanes, place);
    [place, mostLanes] = [place + played.length, Math.max(mostLanes, lanes.length)];
    if (job === 0) return card;
    const failed = played.filter(({ result }) => result === "fail").length;
    const counts = `${plural(played.filter(({ isTest }) => isTest).length, "test")}, ${failed} failed`;
    return markup`<details class="job"${job === shown ? markup` open` : NOTHING}><summary>Job ${job} <span class="quiet">${counts}</span></summary>${card}</details>\n`;
  });
  return {
    id: "timeline",
    title: "Timeline",
    lead: mostLanes > MOST_LANES ? `The first ${MOST_LANES} of ${mostLanes} nodes have a lane.` : undefined,
    body: markup`${cards}`,
  };
}
