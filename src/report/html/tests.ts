import { formatDuration } from "../../base/duration.js";
import { groupBy } from "../../base/group-by.js";
import { type Markup, markup } from "../markup.js";
import type { Played, RecordedRun } from "../recorded-run.js";
import { describeSlowdown, median, recoveriesOf, type Slowdown } from "../slowdown.js";
import { NOTHING, type Section, table } from "./parts.js";

const [WIDTH, HEIGHT, MARGIN] = [400, 30, 4];
const COUNTS = [
  ["pass", "Passed"],
  ["fail", "Failed"],
  ["known", "Known"],
  ["error", "Errors"],
  ["skip", "Skipped"],
] as const;

/** A dot for each pass, by its place in the run and its recovery time, and a stroke for each failure. */
function plotOf(runs: readonly Played[], slowestMs: number, runMs: number, isDrifting: boolean): Markup {
  const x = ({ at }: Played): number => Math.round(MARGIN + (at / Math.max(1, runMs)) * (WIDTH - 2 * MARGIN));
  const y = ({ recoveryMs = 0 }: Played): number =>
    Math.round(HEIGHT - MARGIN - (recoveryMs / Math.max(1, slowestMs)) * (HEIGHT - 2 * MARGIN));
  const path = (result: Played["result"], stroke: (one: Played) => string): string =>
    [...new Set(runs.filter((one) => one.result === result).map(stroke))].join("");
  const label = `Recovery times through the run, from 0 to ${formatDuration(slowestMs)}`;
  return markup`<svg class="plot${isDrifting ? " drifting" : ""}" width="${WIDTH}" height="${HEIGHT}" role="img" aria-label="${label}"><title>${label}</title>
<path class="failures" d="${path("fail", (one) => `M${x(one)} ${HEIGHT}v-7`)}"/><path class="dots" d="${path("pass", (one) => `M${x(one)} ${y(one)}h0`)}"/></svg>`;
}

export function testsSection({ tally, played }: RecordedRun, drifts: ReadonlyMap<string, Slowdown>): Section {
  const totals = [...tally.tests].sort(([a], [b]) => (a < b ? -1 : 1));
  const counts = COUNTS.filter(
    ([result]) => ["pass", "fail"].includes(result) || totals.some(([, one]) => one.counts[result] > 0),
  );
  const [runsOf, recoveries] = [groupBy(played, ({ name }) => name), recoveriesOf(played)];
  const rows = totals.map(([name, one]) => {
    const [runs, drift] = [runsOf.get(name) ?? [], drifts.get(name)];
    const times = recoveries.get(name) ?? [];
    const slowestMs = times.reduce((a, b) => Math.max(a, b), 0);
    return [
      markup`${name}${drift ? markup` <span class="badge drift">drifts ${describeSlowdown(drift)}</span>` : NOTHING}`,
      runs.length,
      ...counts.map(([result]) =>
        one.counts[result] > 0
          ? markup`<span class="count-${result}">${one.counts[result]}</span>`
          : markup`<span class="quiet">–</span>`,
      ),
      ...[median(times), slowestMs].map((ms) => (times.length > 0 ? formatDuration(ms) : "")),
      plotOf(runs, slowestMs, tally.elapsedMs, drift !== undefined),
    ];
  });
  const numbers = ["Runs", ...counts.map(([, title]) => title), "Median", "Slowest"].map((title) => ({
    title,
    isNumber: true,
  }));
  return {
    id: "tests",
    title: "Tests",
    lead: "Recovery time is how long a test that passed had to wait for the system: for its lines, for rest and for the audits.",
    body: table("Tests", [{ title: "Test" }, ...numbers, { title: "Recovery times through the run" }], rows),
  };
}
