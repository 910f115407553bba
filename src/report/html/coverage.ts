import type { Tally } from "../../journal/summary.js";
import { COVERAGE_TITLE, coverageLines, IGNORE_LEAD, ignoreEntries } from "../coverage.js";
import { markup, markupLines } from "../markup.js";
import { list, type Section } from "./parts.js";

export function ignoreSections(tally: Tally): Section[] {
  const lines = ignoreEntries(tally);
  const body = markup`<div class="card"><pre>${markupLines(lines)}</pre></div>`;
  return lines.length > 0 ? [{ id: "ignores", title: "Errors during faults", lead: IGNORE_LEAD, body }] : [];
}

export function coverageSections(tally: Tally): Section[] {
  const lines = coverageLines(tally);
  const body = markup`<div class="card">${list(lines)}</div>`;
  return lines.length > 0 ? [{ id: "coverage", title: COVERAGE_TITLE, body }] : [];
}
