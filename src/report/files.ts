import { writeWhole } from "../journal/run-folder.js";
import type { Comparison } from "./comparison.js";
import { reportHtml } from "./html/page.js";
import { junitXml } from "./junit.js";
import { summaryMarkdown } from "./markdown.js";
import type { RecordedRun } from "./recorded-run.js";

export function writeReports(run: RecordedRun, comparison?: Comparison): void {
  const { junit, markdown, report } = run.folder;
  writeWhole(junit, junitXml(run));
  writeWhole(markdown, summaryMarkdown(run, comparison));
  writeWhole(report, reportHtml(run, comparison));
}
