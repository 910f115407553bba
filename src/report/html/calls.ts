// Draws a history's counter-example: a bar for each call, from its start to its end.
import type { Finding } from "../../journal/events.js";
import { type Markup, markup } from "../markup.js";

const [ROW, BAR, BAR_TOP] = [40, 12, 22];
/** In percent of the width. */
const [MARGIN, LAST] = [1, 94];

/** Only the order of the moments matters, so they are evenly spaced, however far apart they were. */
export function callsSvg(calls: NonNullable<Finding["calls"]>): Markup {
  const moments = [...new Set(calls.flatMap(({ start, end }) => [start, end ?? start]))].sort(
    (a, b) => a - b,
  );
  const x = (at: number | undefined): number =>
    at === undefined
      ? 100
      : Math.round(MARGIN + ((LAST - MARGIN) * moments.indexOf(at)) / Math.max(1, moments.length - 1));
  const bars = calls.map(({ client, call, start, end, aside }, row) => {
    const [left, right, y] = [x(start), x(end), ROW * row];
    const [anchor, textX] = left > 50 ? ["end", right] : ["start", left];
    return markup`<g class="${aside ? "aside" : "culprit"}${end === undefined ? " endless" : ""}">
<text x="${textX}%" y="${y + BAR_TOP - 6}" text-anchor="${anchor}"><tspan>${call}</tspan> · ${client}</text>
<rect x="${left}%" y="${y + BAR_TOP}" width="${Math.max(0.5, right - left)}%" height="${BAR}" rx="4"/></g>`;
  });
  const label = "The calls in the order of time, from left to right. The lines below say the same.";
  return markup`<svg class="calls" width="100%" height="${ROW * calls.length + 4}" role="img" aria-label="${label}">${bars}</svg>`;
}
