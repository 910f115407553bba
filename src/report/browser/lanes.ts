// Draws the timeline: a strip for the whole run, and the tests and nodes of the stretch in view.

import { formatDuration } from "../../base/duration.js";
import type { TimelineData, TimelineLane, TimelineTest } from "../timeline-data.js";
import { Brush } from "./brush.js";
import { drawTraffic, TRAFFIC_HEIGHT } from "./traffic.js";
import { eachWithin, type Viewport } from "./viewport.js";

/** The room for the lanes' names. */
export const GUTTER = 76;
const [AXIS, TESTS, LANE, BAR, STRIP] = [20, 24, 40, 18, 22];
const TICK_STEPS_MS = [
  10, 50, 100, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 72e5, 216e5, 864e5,
];
const LEAST_TICK_GAP = 90;
/** With more tests in view than this, single actions would only blacken the lanes. */
const MOST_TESTS_WITH_ACTIONS = 120;

type Scale = (at: number) => number;

export function isProblem([, , , , result]: TimelineTest): boolean {
  return result !== "pass" && result !== "skip";
}

export function drawOverview(
  canvas: HTMLCanvasElement,
  { tests, totalMs }: TimelineData,
  view: Viewport,
): void {
  const brush = new Brush(canvas, STRIP);
  const room = brush.width - GUTTER;
  const x: Scale = (at) => GUTTER + (at / totalMs) * room;
  brush.label("quiet", ["whole run"], 0, STRIP / 2);
  brush.box("pass-soft", GUTTER, 4, room, STRIP - 8);
  for (const result of ["known", "error", "fail"])
    for (const [at, ms, , , own] of tests)
      if (own === result) brush.box(result, x(at), 4, Math.max(2, x(at + ms) - x(at)), STRIP - 8);
  const width = Math.max(6, x(view.to) - x(view.from));
  brush.frame("accent", Math.min(x(view.from), brush.width - width), 0, width, STRIP, 2);
}

function drawAxis(brush: Brush, view: Viewport, x: Scale): void {
  const step = TICK_STEPS_MS.find((ms) => x(ms) - x(0) >= LEAST_TICK_GAP) ?? view.span;
  for (let at = Math.ceil(view.from / step) * step; at <= view.to; at += step) {
    const [whole, rest] = [at - (at % 1000), at % 1000];
    brush.box("line", Math.round(x(at)), 4, 1, brush.height);
    brush.label(
      "quiet",
      [rest > 0 ? `+${rest}ms` : whole > 0 ? formatDuration(whole) : "0"],
      x(at) + 4,
      10,
      brush.width - x(at) - 4,
    );
  }
}

function drawTests(brush: Brush, tests: readonly TimelineTest[], x: Scale): void {
  // What went wrong is drawn last and never too thin to see.
  for (const test of [...tests.filter((one) => !isProblem(one)), ...tests.filter(isProblem)]) {
    const [at, ms, number, name, result] = test;
    const [left, right] = [Math.max(GUTTER, x(at)), Math.min(brush.width, x(at + ms))];
    const width = right - left > 4 ? right - left - 1 : Math.max(right - left, isProblem(test) ? 2 : 0);
    const colour = isProblem(test) ? result : result === "pass" && number > 0 ? "pass-soft" : "skip-soft";
    brush.box(colour, left, AXIS, width, TESTS);
    brush.label(
      isProblem(test) ? "on-strong" : "text",
      number > 0 ? [`${number} ${name}`, `${number}`] : [name],
      left + 4,
      AXIS + TESTS / 2,
      width - 6,
    );
  }
}

function drawLane(
  brush: Brush,
  { states, actions }: TimelineLane,
  top: number,
  view: Viewport,
  x: Scale,
  showsActions: boolean,
): void {
  const barTop = top + LANE - BAR;
  eachWithin(states, view, ([at, state, leads], until) => {
    const left = Math.max(GUTTER, x(at));
    const width = Math.min(brush.width, x(until)) - left;
    if (state === "gone" || width <= 0) return;
    const colour = leads && state === "up" ? "leader" : state;
    brush.box(colour, left, barTop, width, BAR);
    if (leads && state !== "up") brush.box("leader", left, barTop + BAR - 3, width, 3);
    if (colour !== "up")
      brush.label(
        colour === "leader" ? "on-strong" : "text",
        [colour],
        left + 4,
        barTop + BAR / 2,
        width - 6,
      );
  });
  if (!showsActions) return;
  const shown: (typeof actions)[number][] = [];
  // Most starts come with a `configure`, which would take the room of their label.
  eachWithin(actions, view, (row) => row[0] >= view.from && row[1] !== "configure" && shown.push(row));
  for (const [place, [at, action]] of shown.entries()) {
    brush.box("text", x(at), barTop - 12, 1, 12);
    brush.label("quiet", [action], x(at) + 3, barTop - 7, x(shown[place + 1]?.[0] ?? view.to) - x(at) - 4);
  }
}

export function drawLanes(
  canvas: HTMLCanvasElement,
  data: TimelineData,
  view: Viewport,
  chosen: TimelineTest | undefined,
): void {
  const hasTraffic = data.traffic.length > 0;
  const brush = new Brush(
    canvas,
    AXIS + TESTS + LANE * data.lanes.length + (hasTraffic ? TRAFFIC_HEIGHT : 0) + 6,
  );
  const exact: Scale = (at) => GUTTER + ((at - view.from) / view.span) * (brush.width - GUTTER);
  // Each pixel shows what held at one moment in it. Thousands of slivers would fade to nothing, and be slow.
  const x: Scale = (at) => Math.round(exact(at));
  const inView: TimelineTest[] = [];
  eachWithin(data.tests, view, (test) => test[0] + test[1] > view.from && inView.push(test));
  const [left, width] = chosen
    ? [x(chosen[0]), Math.max(3, x(chosen[0] + chosen[1]) - x(chosen[0]))]
    : [0, 0];
  brush.box("accent-soft", left, AXIS, width, brush.height);
  drawAxis(brush, view, exact);
  drawTests(brush, inView, x);
  const topOf = (lane: number): number => AXIS + TESTS + LANE * lane;
  for (const [at, lane] of data.lanes.entries()) {
    drawLane(brush, lane, topOf(at), view, x, inView.length <= MOST_TESTS_WITH_ACTIONS);
  }
  const names = hasTraffic ? drawTraffic(brush, data.traffic, topOf(data.lanes.length), view, exact) : [];
  for (const at of data.resumedAt) brush.box("error", x(at) - 1, AXIS, 2, brush.height);
  if (chosen) brush.frame("accent", left - 1, AXIS - 1, width + 1, brush.height - AXIS + 1, 1.5);
  brush.clear(0, GUTTER);
  for (const [name, y] of names) brush.label("quiet", [name], 0, y);
  brush.label("quiet", ["tests"], 0, AXIS + TESTS / 2);
  for (const [at, { node }] of data.lanes.entries())
    brush.label("text", [node, `…${node.slice(-8)}`], 0, topOf(at) + LANE - BAR / 2, GUTTER - 6);
}
