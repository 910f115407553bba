// The page that `explain` writes into a folder of feedback reports.
import type { ReportsExplained } from "../../triage/explain/feedback/explain-reports.js";
import { FEEDBACK_FORMAT } from "../../triage/explain/feedback/sites.js";
import { describeReports, whyNoCodeCause } from "../code-causes.js";
import { markup } from "../markup.js";
import { plural } from "../wording.js";
import { codeCauseHtml } from "./code-cause.js";
import { pageHtml } from "./page.js";

const LEAD =
  "A bar goes from no runs failing to all. Grey is the share that fails once the line is reached, red what the predicate surely adds, and pale red the 95% interval of that.";

export function feedbackHtml(explained: ReportsExplained): string {
  const { causes, failing } = explained;
  const title = causes.length > 0 ? `${plural(causes.length, "cause")} in the code` : "No cause found";
  const meaning = causes.length > 0 ? describeReports(explained) : whyNoCodeCause(explained);
  const banner = markup`<div class="card banner ${failing > 0 ? "fail" : "pass"}"><div><h1>${title}</h1>
<p class="meaning">${meaning}.</p></div></div>\n`;
  const body = markup`<div class="card cause">${causes.map((cause, at) => codeCauseHtml(cause, at, "run"))}</div>`;
  const sections = causes.length > 0 ? [{ id: "causes", title: "Causes", lead: LEAD, body }] : [];
  return pageHtml(title, FEEDBACK_FORMAT, banner, sections);
}
