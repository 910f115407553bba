import type { Markup } from "./markup.js";
import { markup, markupLines } from "./markup.js";
import type { Played, RecordedRun } from "./recorded-run.js";
import { reasonKnown, repeatCommand } from "./wording.js";

const UNFINISHED: Readonly<Record<string, string>> = {
  interrupted: "the run was interrupted",
  running: "the run is still going",
};

function resultOf(
  { start }: RecordedRun,
  { result, label = "", message = "", details, problem, iteration }: Played,
): Markup {
  if (result === "skip") return markup`<skipped message="${message}"/>`;
  if (!problem) return markup``;
  if (result === "known")
    return markup`<skipped message="known failure (${reasonKnown(problem) ?? ""}): ${message}"/>`;
  const tag = result === "fail" ? "failure" : "error";
  const body = markupLines([
    ...(details ?? [`${label}: ${message}`, `the same as in test ${problem.iterations[0]}`]),
    `repeat with: ${repeatCommand(start, iteration)}`,
  ]);
  return markup`<${tag} type="${label}" message="${message}">${body}</${tag}>`;
}

export function junitXml(run: RecordedRun): string {
  const { start, tally, verdict } = run;
  const testCase = (name: string, caseMs: number, result: Markup): Markup =>
    markup`    <testcase classname="${start.system}" name="${name}" time="${caseMs / 1000}">${result}</testcase>\n`;
  const played = run.played.filter(({ isTest, problem }) => isTest || problem);
  // A run that has not ended must not look green to a CI server.
  const outside = [...run.errors, UNFINISHED[verdict] ?? []].flat();
  const cases = [
    ...played.map((one) => testCase(`${one.iteration} ${one.name}`, one.ms, resultOf(run, one))),
    ...outside.map((message) =>
      testCase("(run)", 0, markup`<error type="harness error" message="${message}"/>`),
    ),
  ];
  const count = (...results: readonly Played["result"][]): number =>
    played.filter(({ result }) => results.includes(result)).length;
  const counts = markup`tests="${cases.length}" failures="${count("fail")}" errors="${count("error") + outside.length}" time="${tally.elapsedMs / 1000}"`;
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${counts}>
  <testsuite name="${start.system}" ${counts} skipped="${count("skip", "known")}" timestamp="${start.time.slice(0, 19)}">
    <properties><property name="format" value="${start.format}"/><property name="seed" value="${start.seed}"/></properties>
${cases}  </testsuite>
</testsuites>
`.text;
}
