import { readFileSync } from "node:fs";
import { join } from "node:path";
import { excerpt, printable } from "../../base/printable.js";
import type { Judged } from "../../journal/events.js";
import type { RunFolder } from "../../journal/run-folder.js";
import { type Markup, markup } from "../markup.js";
import { plural } from "../wording.js";
import { NOTHING } from "./parts.js";

const LINE = /^\S{11}(\S{12})Z (\S+) ?(.*)$/s;
const HEADING = "===";
const NODE_COLOURS = 6;
/** Of the lines shown, this share comes before the one that matters most. */
const LEAD_SHARE = 0.75;

/** Evidence may have been cleared away since the run, and the report is still worth having. */
function readLines(file: string): string[] {
  try {
    return readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean);
  } catch {
    return [];
  }
}

/** Whether a line of the log is one that a finding quotes as an Oh Darn. */
function culpritTest({ findings }: Judged): (line: string) => boolean {
  const quotes = new Set(
    findings.flatMap(({ details }) =>
      details.flatMap((line) => (line.startsWith("> ") ? line.slice(2) : [])),
    ),
  );
  return (line) => quotes.has(`${line.slice(11, 23)} ${excerpt(line.slice(25))}`);
}

/** The merged log of a failure, from its evidence, with the means to filter it. */
export function logViewHtml(
  folder: RunFolder,
  evidence: string,
  event: Judged,
  mostLines: number,
  isOpen: boolean,
): Markup {
  const all = readLines(join(folder.path, evidence, "cluster.log"));
  if (all.length === 0) return NOTHING;
  const isCulprit = culpritTest(event);
  const focus = all.findIndex(isCulprit);
  const from = Math.max(
    0,
    Math.min(all.length - mostLines, focus < 0 ? all.length : Math.ceil(focus - LEAD_SHARE * mostLines)),
  );
  const shown = all.slice(from, from + mostLines).map((line) => {
    const [, time = "", node = "?", text = line] = LINE.exec(line) ?? [];
    return { time, node, text: excerpt(printable(text)), isHit: isCulprit(line) };
  });
  const nodes = [...new Set(shown.map(({ node }) => node))]
    .filter((node) => node !== HEADING)
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const colour = (node: string): string => `node${nodes.indexOf(node) % NODE_COLOURS}`;
  const rows = shown.map(({ time, node, text, isHit }) =>
    node === HEADING
      ? markup`<div class="heading"><time>${time}</time> <span>${text}</span></div>`
      : markup`<div data-node="${node}"${isHit ? markup` class="hit"` : NOTHING}><time>${time}</time> <b class="${colour(node)}">${node}</b> <span>${text}</span></div>`,
  );
  const extent =
    shown.length < all.length
      ? `${shown.length.toLocaleString("en")} of the ${plural(all.length, "line")} in its evidence`
      : plural(all.length, "line");
  return markup`<details class="log"${isOpen ? markup` open` : NOTHING}><summary>The log around it <span class="quiet">${extent}</span></summary>
<div class="controls"><input type="search" placeholder="Filter by text" aria-label="Filter the log by text">
${nodes.map((node) => markup`<label class="chip"><input type="checkbox" value="${node}" checked><b class="${colour(node)}">${node}</b></label>`)}
<output class="quiet"></output></div>
<div class="lines" tabindex="0" role="group" aria-label="Log lines">${rows}</div></details>\n`;
}
