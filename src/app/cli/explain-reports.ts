// `explain`, when it is given folders of feedback reports.

import { realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../base/errors.js";
import { requireReplaceable } from "../../base/output-file.js";
import { printable } from "../../base/printable.js";
import { writeWhole } from "../../journal/run-folder.js";
import { codeCauseJson, codeCauseLines, describeReports, whyNoCodeCause } from "../../report/code-causes.js";
import { feedbackHtml } from "../../report/html/feedback-page.js";
import { Screen } from "../../report/screen.js";
import { plural } from "../../report/wording.js";
import { explainFolders, type ReportsExplained } from "../../triage/explain/feedback/explain-reports.js";
import { holdsReports } from "../../triage/explain/feedback/folder.js";
import { note } from "./network-flags.js";
import { STATUS } from "./status.js";

const MOST_DAMAGED_SHOWN = 5;

function inWords(explained: ReportsExplained, page: string): void {
  const screen = new Screen(process.stdout);
  const causes = explained.causes.flatMap((cause, at) => [
    "",
    ...codeCauseLines(cause, at, "run", screen.colours),
  ]);
  screen.print(
    ...(causes.length > 0 ? [describeReports(explained), ...causes] : [whyNoCodeCause(explained)]),
  );
  try {
    requireReplaceable(page, "an earlier page of explain", /name="fuzzy-monkey-format"/);
    writeWhole(page, feedbackHtml(explained));
    screen.print("", `report: ${printable(page)}`);
  } catch (error) {
    note(printable(messageOf(error)));
  }
}

export function explainReports(names: readonly string[], isJson: boolean): number {
  const other = names.find((name) => !holdsReports(name));
  if (other !== undefined)
    throw new UsageError(`${other} is not a folder of feedback reports, so it cannot be pooled with one.`);
  const explained = explainFolders([...new Map(names.map((name) => [realpathSync(name), name])).values()]);
  const { damaged, causes, failing, passing } = explained;
  if (failing + passing === 0 && damaged.length > 0)
    throw new UsageError(`no report can be read: ${damaged[0]}`);
  for (const why of damaged.slice(0, MOST_DAMAGED_SHOWN)) note(`left out ${printable(why)}`);
  if (damaged.length > MOST_DAMAGED_SHOWN) note(`left out ${plural(damaged.length, "report")} in all`);
  if (!isJson) inWords(explained, join(names[0] ?? "", "explain.html"));
  else if (causes.length === 0) process.stderr.write(`${whyNoCodeCause(explained)}\n`);
  else
    for (const [at, cause] of causes.entries())
      process.stdout.write(`${JSON.stringify(codeCauseJson(cause, at, "run"))}\n`);
  return STATUS.pass;
}
