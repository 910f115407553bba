// The lines that close a run on a terminal, and that `report` prints.

import { formatDuration } from "../base/duration.js";
import { printable } from "../base/printable.js";
import type { Tally } from "../journal/summary.js";
import { COVERAGE_TITLE, coverageLines, IGNORE_LEAD, ignoreEntries } from "./coverage.js";
import type { RecordedRun } from "./recorded-run.js";
import type { Screen } from "./screen.js";
import { describeCounts, describeSpread, plural, reasonKnown, VERDICT_WORDS } from "./wording.js";

const MOST_LISTED = 20;
const GROUPS = [
  ["known", "known failure", "dim"],
  ["harness", "distinct harness error", "yellow"],
  ["failure", "distinct failure", "red"],
] as const;

/** The failures come last, where the eye is. */
export function problemDigest(tally: Tally, colours: Screen["colours"]): string[] {
  const [coverage, ignores] = [tally.tests.size > 0 ? coverageLines(tally) : [], ignoreEntries(tally)];
  return [
    ...(coverage.length > 0 ? ["", `${COVERAGE_TITLE.toLowerCase()}:`] : []),
    ...coverage.map((line) => `  ${printable(line)}`),
    ...problemLists(tally, colours),
    ...(ignores.length > 0 ? ["", IGNORE_LEAD, ...ignores.map(printable)] : []),
  ];
}

function problemLists({ problems }: Tally, colours: Screen["colours"]): string[] {
  return GROUPS.flatMap(([sort, noun, colour]) => {
    const found = problems.of(sort);
    if (found.length === 0) return [];
    const lines = found.slice(0, MOST_LISTED).flatMap((problem) => {
      const reason = reasonKnown(problem);
      return [
        `  ${colours[colour](printable(problem.signature))}`,
        ...[describeSpread(problem), ...(reason ? [`known: ${reason}`] : [])].map(
          (line) => `    ${printable(line)}`,
        ),
      ];
    });
    const rest = found.length > MOST_LISTED ? [`  and ${found.length - MOST_LISTED} more`] : [];
    return ["", `${plural(found.length, noun)}:`, ...lines, ...rest];
  });
}

export function verdictLine(
  { summary, elapsedMs }: Tally,
  verdict: RecordedRun["verdict"],
  colours: Screen["colours"],
): string {
  const colour = verdict === "pass" ? "green" : verdict === "fail" ? "red" : "yellow";
  const word = colours.bold(colours[colour](VERDICT_WORDS[verdict].toUpperCase()));
  return `${word}: ${describeCounts(summary)} in ${formatDuration(elapsedMs)}, seed ${printable(summary.seed)}`;
}
