import { type Markup, markup } from "../markup.js";
import type { Played, RecordedRun } from "../recorded-run.js";
import { plural } from "../wording.js";
import type { Section } from "./parts.js";

/** A grid of more would be of no use to the eye. */
const MOST_TESTS = 80;
const SHADES = 4;

interface Pair {
  runs: number;
  failures: number;
}

/** How often each test ran right after each other on one cluster, by the names of the first and the second. */
export function pairsOf(played: readonly Played[]): Map<string, Map<string, Pair>> {
  const pairs = new Map<string, Map<string, Pair>>();
  const ran = played.filter(({ result, isTest }) => !isTest || result !== "skip");
  for (const [at, second] of ran.entries()) {
    const first = ran[at - 1];
    if (!first?.isTest || !second.isTest) continue;
    const row = pairs.get(first.name) ?? new Map<string, Pair>();
    const { runs = 0, failures = 0 } = row.get(second.name) ?? {};
    pairs.set(
      first.name,
      row.set(second.name, { runs: runs + 1, failures: failures + Number(second.result === "fail") }),
    );
  }
  return pairs;
}

export function pairsSection({ tally, played }: RecordedRun): Section {
  const pairs = pairsOf(played);
  const all = [...pairs.values()].flatMap((row) => [...row.values()]);
  const most = all.reduce((a, { runs }) => Math.max(a, runs), 1);
  const names = [...tally.tests]
    .sort(([, a], [, b]) => b.counts.fail - a.counts.fail)
    .slice(0, MOST_TESTS)
    .map(([name]) => name)
    .sort();
  const cell = (first: string, second: string): Markup => {
    const pair = pairs.get(first)?.get(second);
    if (!pair) return markup`<td></td>`;
    const shade = Math.ceil((SHADES * Math.log(1 + pair.runs)) / Math.log(1 + most));
    const title = `${second} after ${first}: ${plural(pair.runs, "time")}${pair.failures > 0 ? `, ${pair.failures} failed` : ""}`;
    return markup`<td class="${pair.failures > 0 ? "failed" : `shade${shade}`}" title="${title}">${pair.runs}</td>`;
  };
  const total = tally.tests.size ** 2;
  const omitted = tally.tests.size > names.length ? ` The grid has ${MOST_TESTS} of the tests.` : "";
  return {
    id: "pairs",
    title: "Pairs of tests",
    lead: `${all.length.toLocaleString("en")} of ${plural(total, "pair")} ran (${Math.floor((100 * all.length) / total)}%). A row is a test, and a column the one that ran right after it.${omitted}`,
    body: markup`<div class="card scroll" tabindex="0" role="group" aria-label="Pairs of tests"><table class="pairs">
<thead><tr><td></td>${names.map((name) => markup`<th scope="col"><span>${name}</span></th>`)}</tr></thead>
<tbody>${names.map((first) => markup`<tr><th scope="row">${first}</th>${names.map((second) => cell(first, second))}</tr>\n`)}</tbody></table>
<p class="legend"><span><i class="never"></i>never ran</span><span><i class="shade1"></i><i class="shade2"></i><i class="shade3"></i><i class="shade4"></i>ran, up to ${plural(most, "time")}</span><span><i class="failed"></i>the second one failed</span></p></div>`,
  };
}
