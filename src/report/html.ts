import { formatDuration } from "../duration.js";
import { nameOf } from "../run/summary.js";
import { Markup, markup, markupLines } from "./markup.js";
import type { RecordedRun } from "./recorded-run.js";
import { testRows } from "./table.js";
import {
  describeChurn,
  describeConditions,
  describeCounts,
  describeRun,
  plural,
  remarkLines,
  repeatCommand,
} from "./wording.js";

const MOST_PROBLEMS_SHOWN = 200;

const STYLE = new Markup(`
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
body { max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; text-transform: capitalize; }
.pass { color: #1f8a3b; } .fail { color: #d6382f; } .error, .interrupted { color: #b07500; }
pre { padding: 0.75rem; overflow-x: auto; border-radius: 6px; background: #8882; font-size: 0.85rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.75rem; border-bottom: 1px solid #8884; text-align: right; }
th:first-child, td:first-child { padding-left: 0; text-align: left; }
`);

function section(title: string, items: readonly Markup[]): Markup {
  return items.length > 0 ? markup`<h2>${title}</h2>\n${items}` : markup``;
}

function problemsOf({ start, judged, errors }: RecordedRun): Markup[] {
  const bad = judged.filter(({ verdict }) => verdict === "fail" || verdict === "error");
  const unshown = bad.length - MOST_PROBLEMS_SHOWN;
  return [
    ...bad.slice(0, MOST_PROBLEMS_SHOWN).map((event) => {
      const targets =
        event.type === "iteration" && event.targets.length > 0 ? ` on ${event.targets.join(", ")}` : "";
      const lines = [...remarkLines(event), `repeat with: ${repeatCommand(start, event.iteration)}`];
      return markup`<h3 class="${event.verdict}">${event.iteration}: ${nameOf(event)}${targets}</h3>\n<pre>${markupLines(lines)}</pre>\n`;
    }),
    ...(unshown > 0 ? [markup`<p>${unshown} more are in journal.jsonl.</p>\n`] : []),
    ...errors.map(
      (message) =>
        markup`<h3 class="error">Harness error</h3>\n<pre>${markupLines(message.split("\n"))}</pre>\n`,
    ),
  ];
}

function churnOf({ tally }: RecordedRun): Markup[] {
  return [...tally.churn].map(
    ([test, { times, worst }]) =>
      markup`<h3>${test}, ${plural(times, "time")}</h3>\n<p>In test ${worst.iteration}, ${describeChurn(worst)}</p>\n<pre>${markupLines(worst.lines)}</pre>\n`,
  );
}

export function reportHtml(run: RecordedRun): string {
  const { start, tally, ms } = run;
  const { summary } = tally;
  const [header = [], ...rows] = testRows(tally);
  const table = markup`<table>
<tr>${header.map((cell) => markup`<th scope="col">${cell}</th>`)}</tr>
${rows.map((row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`)}</table>\n`;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="fuzzy-monkey-format" content="${start.format}">
<title>${summary.verdict}: ${describeRun(start)}</title>
<style>${STYLE}</style>
<h1 class="${summary.verdict}">${summary.verdict}</h1>
<p>${describeRun(start)}<br>${describeCounts(summary)} in ${formatDuration(ms)}, from ${start.time}</p>
${section("Problems", problemsOf(run))}
${section("Late churn", churnOf(run))}
${section(
  "Drawn at boot",
  run.conditions
    .slice(0, MOST_PROBLEMS_SHOWN)
    .map((event, at) => markup`<p>Boot ${at + 1}: ${describeConditions(event).join("; ")}</p>\n`),
)}
${section("Tests", rows.length > 0 ? [table] : [])}
${section(
  "Tests that do not apply",
  start.inapplicable.map(({ name, reason }) => markup`<p>${name}: ${reason}</p>\n`),
)}
${section(
  "Ignored lines",
  [...tally.excused].map(([label, count]) => markup`<p>${count} × <code>${label}</code></p>\n`),
)}
</html>
`.text;
}
