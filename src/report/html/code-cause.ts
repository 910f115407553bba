// Causes in the code: each with its line, and a bar of its context, increase and uncertainty.
import type { CodeCause } from "../../triage/explain/feedback/code-predicates.js";
import { describeCause, placeOf } from "../causes.js";
import { barEnds, describeBar } from "../code-causes.js";
import { type Markup, markup } from "../markup.js";
import { list } from "./parts.js";

function barOf(cause: CodeCause): Markup {
  const [context, sure, most] = barEnds(cause);
  // The widest is drawn first, and the others over it.
  const parts = Object.entries({ rest: 1, uncertain: most, increase: sure, context }).map(
    ([name, end]) => markup`<rect class="${name}" width="${(100 * end).toFixed(1)}%" height="100%"></rect>`,
  );
  return markup`<svg width="240" height="12" aria-hidden="true">${parts}</svg>`;
}

export function codeCauseHtml(cause: CodeCause, at: number, noun: string): Markup {
  const words = describeCause(cause, at, noun);
  const alike = cause.alike.map(
    (one) =>
      markup`<span class="quiet">goes with</span> <code>${placeOf(one)}</code> <code class="quiet">${one.predicate}</code>`,
  );
  return markup`<div class="code-cause"><p><b>${placeOf(cause)}</b></p><pre>${cause.source}</pre>
<p>${words.charAt(0).toUpperCase()}${words.slice(1)}.</p>
<p class="quiet">${barOf(cause)} ${describeBar(cause)}</p>${list(alike)}</div>\n`;
}
