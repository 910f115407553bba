import { nameOf } from "../run/summary.js";
import type { Markup } from "./markup.js";
import { markup, markupLines } from "./markup.js";
import type { RecordedRun } from "./recorded-run.js";
import type { Judged } from "./wording.js";
import { remarkLines, remarksOf, repeatCommand } from "./wording.js";

function resultOf({ start }: RecordedRun, event: Judged): Markup {
  const [first] = remarksOf(event);
  if (!first) return event.verdict === "skip" ? markup`<skipped message="${event.reason ?? ""}"/>` : markup``;
  const tag = event.verdict === "fail" ? "failure" : "error";
  const body = markupLines([...remarkLines(event), `repeat with: ${repeatCommand(start, event.iteration)}`]);
  return markup`<${tag} type="${first.label}" message="${first.message}">${body}</${tag}>`;
}

export function junitXml(run: RecordedRun): string {
  const { start, judged, ms } = run;
  const { verdict, failed, errors, skipped } = run.tally.summary;
  const testCase = (name: string, caseMs: number, result: Markup): Markup =>
    markup`    <testcase classname="${start.system}" name="${name}" time="${caseMs / 1000}">${result}</testcase>\n`;
  // An interrupted run must not look green to a CI server.
  const outside = [...run.errors, ...(verdict === "interrupted" ? ["the run was interrupted"] : [])];
  const cases = [
    ...judged.map((event) => testCase(`${event.iteration} ${nameOf(event)}`, event.ms, resultOf(run, event))),
    ...outside.map((message) =>
      testCase("(run)", 0, markup`<error type="harness error" message="${message}"/>`),
    ),
  ];
  const counts = markup`tests="${cases.length}" failures="${failed}" errors="${errors + outside.length - run.errors.length}"`;
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${counts} time="${ms / 1000}">
  <testsuite name="${start.system}" ${counts} skipped="${skipped}" time="${ms / 1000}" timestamp="${start.time.slice(0, 19)}">
    <properties><property name="format" value="${start.format}"/><property name="seed" value="${start.seed}"/></properties>
${cases}  </testsuite>
</testsuites>
`.text;
}
