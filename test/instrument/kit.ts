import { mkdirSync, writeFileSync } from "node:fs";
import { createContext, runInContext } from "node:vm";
import { Countdown, xorshift } from "../../src/tools/instrument/countdown.js";
import { probesFor } from "../../src/tools/instrument/preload/probes.js";
import { COUNTERS, PROBES } from "../../src/tools/instrument/rewrite/names.js";
import { rewrite } from "../../src/tools/instrument/rewrite/rewrite.js";
import { buildIdOf } from "../../src/triage/explain/feedback/build-id.js";
import * as files from "../../src/triage/explain/feedback/folder.js";
import { SCHEMES, widthOf, wordsFor } from "../../src/triage/explain/feedback/sites.js";

/** The code with counters in it, and the globals that it needs. */
export function instrumented(code, { schemes = SCHEMES, sample = 1 } = {}) {
  const result = rewrite({ path: "/app.js", code, isModule: false }, schemes, () => "app.js");
  const counters = new Float64Array(result?.size ?? 0);
  const globals = {
    [PROBES]: probesFor(counters, new Countdown(sample, xorshift(77))),
    [COUNTERS]: counters,
  };
  return { code: result?.codeFrom(0) ?? code, build: result?.build, counters, globals };
}

/** Each predicate that has a count, as `FILE:LINE WORDS`. */
function wordsOf({ sites, sources }, countOf) {
  let first = 0;
  return sites.flatMap((site) => {
    first += widthOf(site);
    return Array.from({ length: widthOf(site) }, (_, at) => [
      `${sources[site.source].file}:${site.line} ${wordsFor(site, at)}`,
      countOf(first - widthOf(site) + at),
    ]).filter(([, count]) => count > 0);
  });
}

export function countsOf(source, options) {
  const { code, build, counters, globals } = instrumented(source, options);
  runInContext(code, createContext(globals));
  return Object.fromEntries(
    wordsOf(build, (at) => counters[at]).map(([words, count]) => [words.slice("app.js:".length), count]),
  );
}

/** The reports in a folder by name, each with its counts in words. */
export function reportsIn(folder) {
  return files.reportNames(folder).map((name) => {
    const report = files.readReport(folder, name);
    const words = Object.entries(report.counts).flatMap(([id, list]) => {
      const counts = new Map(list.flatMap((counter, at) => (at % 2 ? [] : [[counter, list[at + 1]]])));
      return wordsOf(files.readBuild(folder, id), (counter) => counts.get(counter));
    });
    return { ...report, name, words: Object.fromEntries(words) };
  });
}

/** A build with a branch on each line. Line N has the counters 2N - 2 and 2N - 1. */
export function madeUpBuild(lines, text = (line) => `c${line}`) {
  const numbers = Array.from({ length: lines }, (_, at) => at + 1);
  const json = JSON.stringify({
    format: 1,
    sources: [
      {
        file: "app.js",
        lines: Object.fromEntries(numbers.map((line) => [line, `if (${text(line)}) go();`])),
      },
    ],
    sites: numbers.map((line) => ({ kind: "branch", source: 0, line, text: text(line) })),
  });
  return { json, id: buildIdOf(json) };
}

/** `conditions` has true or false for each line that the run reached. */
export function madeUpReport({ id }, conditions, fails = false) {
  const counted = conditions.flatMap((value, at) =>
    value === undefined ? [] : [2 * at + Number(!value), 1],
  );
  return { format: 1, outcome: fails ? "fail" : "pass", sample: 1, counts: { [id]: counted } };
}

export function writeFeedback(folder, build, reports) {
  mkdirSync(files.buildsPath(folder), { recursive: true });
  writeFileSync(files.buildPath(folder, build.id), build.json);
  for (const [at, report] of reports.entries())
    writeFileSync(files.reportPath(folder, at), JSON.stringify(report));
  return folder;
}

export function jsonLines(text) {
  return text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
}
