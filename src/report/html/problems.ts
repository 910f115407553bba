import type { Judged } from "../../journal/events.js";
import type { Problem } from "../../journal/problems.js";
import type { Comparison } from "../comparison.js";
import { type Markup, markup, markupLines } from "../markup.js";
import type { RecordedRun } from "../recorded-run.js";
import {
  describeAfterChurn,
  describeSpread,
  firstOccurrence,
  playbackCommands,
  plural,
  reasonKnown,
  repeatCommand,
} from "../wording.js";
import { causeRows } from "./cause.js";
import { contrastHtml, errorsHtml } from "./contrast.js";
import { logViewHtml } from "./log-view.js";
import { fileLink, list, NOTHING, type Section, timelineLink } from "./parts.js";

/** So many of each sort get a card, and they share so many lines of log. The others get a line. */
const [MOST_CARDS, ALL_LOG_LINES, MOST_LOG_LINES] = [30, 12_000, 1500];
const [MOST_LINKS, MOST_LISTED] = [12, 1000];

const SORTS = [
  { sort: "failure", id: "failures", noun: "distinct failure", lead: undefined },
  {
    sort: "harness",
    id: "troubles",
    noun: "trouble",
    lead: "These are the harness's own, or a test's. They say nothing about the system.",
  },
  {
    sort: "known",
    id: "known",
    noun: "known failure",
    lead: "The description lists these, so they do not turn the run red.",
  },
] as const;

/** The id of each problem's card. */
export function anchorsOf({ tally }: RecordedRun): Map<Problem, string> {
  return new Map(
    SORTS.flatMap(({ sort }) =>
      tally.problems
        .of(sort)
        .slice(0, MOST_CARDS)
        .map((problem, at) => [problem, `${sort}-${at + 1}`] as const),
    ),
  );
}

/** The lines for a description that would make this failure a known one. A JSON string is YAML too. */
function knownEntry({ findings }: Judged): string[] {
  const signatures = new Set(
    findings.flatMap(({ signature, known }) => (signature && !known ? signature : [])),
  );
  return [
    "known:",
    ...[...signatures].flatMap((one) => [
      `  - signature: ${JSON.stringify(one)}`,
      "    reason: why it can wait",
    ]),
  ];
}

function factsOf(run: RecordedRun, problem: Problem): Markup {
  const { played, tally, folder } = run;
  const { evidence, iterations } = problem;
  const links = played
    .flatMap((one, place) => (one.problem === problem ? { one, place } : []))
    .slice(0, MOST_LINKS)
    .map(({ one, place }) => markup`${timelineLink(place, one.isTest ? `${one.iteration}` : one.name)} `);
  const more = iterations.length > links.length ? `and ${iterations.length - links.length} more` : "";
  const folders = evidence.map((folder) => markup`${fileLink(folder, "/")} `);
  const number = tally.problems.of("failure", "known").indexOf(problem) + 1;
  return markup`<dl>
<dt>Seen in</dt><dd class="links">${links}${more}</dd>
<dt>Repeat with</dt><dd><code class="command">${repeatCommand(tally, firstOccurrence(problem))}</code></dd>
${playbackCommands(folder.path, problem).map((command) => markup`<dt>Play back with</dt><dd><code class="command">${command}</code></dd>`)}
${folders.length > 0 ? markup`<dt>Evidence</dt><dd class="links">${folders}</dd>` : NOTHING}
${number > 0 ? causeRows(run, problem.signature, number) : NOTHING}
</dl>`;
}

function bodyOf(run: RecordedRun, problem: Problem, logLines: number, isFirst: boolean): Markup {
  const {
    first,
    sort,
    evidence: [evidence],
  } = problem;
  if (typeof first === "string") return markup`<pre>${markupLines(first.split("\n"))}</pre>`;
  const churn = describeAfterChurn(first);
  return markup`${sort === "harness" ? NOTHING : contrastHtml(first.findings)}${errorsHtml(first.errors)}
${churn ? markup`<p class="quiet">Note: ${churn}.</p>` : NOTHING}${factsOf(run, problem)}
${evidence ? logViewHtml(run.folder, evidence, first, logLines, isFirst) : NOTHING}
${sort === "failure" ? markup`<details><summary>List it as known</summary><pre>${markupLines(knownEntry(first))}</pre></details>` : NOTHING}`;
}

export function problemSections(run: RecordedRun, comparison: Comparison | undefined): Section[] {
  const anchors = anchorsOf(run);
  const logLines = Math.min(MOST_LOG_LINES, Math.floor(ALL_LOG_LINES / anchors.size));
  const card = (problem: Problem, anchor: string): Markup => {
    const { signature, sort, iterations } = problem;
    const [colon, reason] = [signature.indexOf(": "), reasonKnown(problem)];
    const spread = describeSpread(problem);
    return markup`<article class="card problem ${sort}" id="${anchor}">
<header><span class="badge">${signature.slice(0, colon)}</span>${comparison?.newFailures.some((one) => one.problem === problem) ? markup`<span class="badge new">new</span>` : NOTHING}
<h3>${signature.slice(colon + 2)}</h3><span class="times">×${iterations.length.toLocaleString("en")}</span></header>
<p class="quiet">${spread.charAt(0).toUpperCase()}${spread.slice(1)}</p>${reason ? markup`<p>Known: ${reason}</p>` : NOTHING}
${bodyOf(run, problem, logLines, anchor === "failure-1" && anchors.size === 1)}</article>\n`;
  };
  return SORTS.flatMap(({ sort, id, noun, lead }) => {
    const problems = run.tally.problems.of(sort);
    if (problems.length === 0) return [];
    const cards = problems.slice(0, MOST_CARDS).map((problem) => card(problem, anchors.get(problem) ?? ""));
    const rest = problems
      .slice(MOST_CARDS, MOST_LISTED)
      .map((one) => markup`<code>${one.signature}</code> ${describeSpread(one)}`);
    return { id, title: plural(problems.length, noun), lead, body: markup`${cards}${list(rest)}` };
  });
}
