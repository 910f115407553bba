import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import seedrandom from "seedrandom";
import { buildIdOf } from "../../src/triage/explain/feedback/build-id.js";
import { explainFolders } from "../../src/triage/explain/feedback/explain-reports.js";
import { Damage, parseBuild, parseReport } from "../../src/triage/explain/feedback/schema.js";
import { NumberSet } from "../../src/triage/explain/number-set.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { instrumented, jsonLines, madeUpBuild, madeUpReport, writeFeedback } from "./kit.js";

const LINES = 200;

/** Runs in which each condition is true by chance. `fate` may change them, and says whether the run fails. */
function runs(count, fate, build = madeUpBuild(LINES)) {
  const random = seedrandom(`${count}`);
  const reports = Array.from({ length: count }, () => {
    const conditions = Array.from({ length: LINES }, () => random() < 0.1);
    return madeUpReport(build, conditions, fate(conditions, random));
  });
  return writeFeedback(scratch(), build, reports);
}

const causesIn = (...folders) =>
  explainFolders(folders).causes.map(({ line, predicate }) => `${line} ${predicate}`);

test("each bug gets one predicate, best first, with the figures of the paper", async () => {
  const folder = runs(600, (conditions, random) => {
    conditions[10] = conditions[9];
    return conditions[9] || (conditions[99] && random() < 0.6);
  });
  const [first, second, ...more] = jsonLines((await monkey(0, ["explain", folder, "--json"])).stdout);
  assert.deepEqual(
    [first.file, first.line, first.predicate, first.passing],
    ["app.js", 10, "c10 is true", 0],
  );
  assert.deepEqual([second.predicate, more], ["c100 is true", []]);
  const all = first.failing + first.otherwise.failing;
  assert.ok(Math.abs(first.increase - (1 - all / 600)) < 1e-9);
  assert.ok(
    Math.abs(first.importance - 2 / (1 / first.increase + Math.log(all) / Math.log(first.failing))) < 1e-9,
  );
  assert.deepEqual(
    explainFolders([folder]).causes[0].alike.map(({ line }) => line),
    [11],
  );
});

test("what is only reached once a run is doomed is no cause, nor is anything when runs fail at random", () => {
  const doomed = runs(300, (conditions) => {
    conditions[0] = conditions[50] || undefined;
    return conditions[50];
  });
  assert.deepEqual(causesIn(doomed), ["51 c51 is true"]);
  for (const count of [100, 200, 400])
    assert.deepEqual(causesIn(runs(count, (_, random) => random() < 0.2)), []);
});

test("the check that notices a failure gives way to an earlier line that does as well, and to no other", () => {
  const causeWith = (check, slack) => {
    const source = `const left = input + ${slack};\n${check}`;
    const json = JSON.stringify(instrumented(source).build);
    const id = buildIdOf(json);
    const reports = Array.from({ length: 100 }, (_, at) => {
      const { code, counters, globals } = instrumented(source);
      const [console, assert] = [{ error() {} }, { ok() {} }];
      runInNewContext(code, { ...globals, console, assert, input: at - 20 });
      const counted = [...counters].flatMap((count, counter) => (count > 0 ? [counter, count] : []));
      return { format: 1, outcome: at < 20 ? "fail" : "pass", sample: 1, counts: { [id]: counted } };
    });
    return causesIn(writeFeedback(scratch(), { id, json }, reports))[0];
  };
  for (const check of ["if (input < 0) { console.error('no') }", "assert.ok(Math.sqrt(input))"])
    assert.equal(causeWith(check, 0), "1 left < 0 once assigned");
  assert.equal(causeWith("if (input < 0) console.error('no')", -1), "2 input < 0 is true");
  assert.equal(causeWith("if (input < 0) input = 0", 0), "2 input < 0 is true");
});

test("the report has each source line and its bar, and the source stays text", async () => {
  const folder = runs(
    200,
    (conditions) => conditions[0],
    madeUpBuild(LINES, () => "<b>\x1b[2J"),
  );
  const { stdout } = await monkey(0, ["explain", folder]);
  assert.match(
    stdout,
    /^app.js:1 {2}if \(<b>\\x1b\[2J\) go\(\);\n.*\n {2}▒+█+░*·* {2}context 0\.\d\d, increase 0\.\d\d ± 0\.\d\d$/m,
  );
  const page = readFileSync(join(folder, "explain.html"), "utf8");
  assert.ok(page.includes("<pre>if (&lt;b&gt;\\x1b[2J) go();</pre>"));
  const [context, increase] = ["context", "increase"].map((part) =>
    Number(new RegExp(`class="${part}" width="([\\d.]+)%`).exec(page)[1]),
  );
  assert.ok(context > 0 && context < 20 && increase > 90);
});

test("folders are pooled, a damaged report is named and left out, and too few runs are said to be", async () => {
  const folders = [20, 21, 22, 23, 24, 25].map((count) => runs(count, (conditions) => conditions[4]));
  assert.deepEqual(causesIn(...folders), ["5 c5 is true"]);
  const path = (name) => join(folders[0], `${name}.json`);
  writeFileSync(
    path(0),
    `\ufeff${JSON.stringify(JSON.parse(readFileSync(path(0), "utf8")), null, 2).replaceAll("\n", "\r\n")}`,
  );
  writeFileSync(path("cut"), '{"format":1,');
  writeFileSync(path("other"), JSON.stringify(madeUpReport(madeUpBuild(1), [true])));
  const { stdout, stderr } = await monkey(0, ["explain", folders[0], `${folders[0]}/`]);
  assert.match(
    stderr,
    /^note: left out .*cut.json: it is not JSON\nnote: left out .*other.json: its build .*: it is missing\n$/,
  );
  const [, failing, passing] = /^too little data to name a cause: (\d+) failing runs? and (\d+) passing/.exec(
    stdout,
  );
  assert.equal(Number(failing) + Number(passing), 20);
  assert.match(
    (await monkey(2, ["explain", folders[0], scratch()])).stderr,
    /is not a folder of feedback reports/,
  );
  const later = writeFeedback(scratch(), madeUpBuild(1), [{ format: 2 }]);
  assert.match(
    (await monkey(2, ["explain", later])).stderr,
    /no report can be read: .*0.json: format: must be 1/,
  );
});

test("a report or a build with any value in any place is read or refused, and never crashes the reader", () => {
  const build = madeUpBuild(2);
  for (const [parse, json] of [
    [parseBuild, build.json],
    [parseReport, JSON.stringify(madeUpReport(build, [true, false]))],
  ]) {
    const property = fc.property(fc.nat(20), fc.jsonValue(), (place, value) => {
      let at = 0;
      const text = JSON.stringify(JSON.parse(json, (_, old) => (at++ === place ? value : old)));
      try {
        assert.equal(parse(text).format, 1);
      } catch (error) {
        assert.ok(error instanceof Damage, error);
      }
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  }
});

test("a packed set has the numbers that it was given, and no others", () => {
  const number = fc.oneof(fc.nat(300), fc.nat(2 ** 31 - 1));
  const property = fc.property(fc.uniqueArray(number), number, (numbers, other) => {
    const set = new NumberSet(numbers.sort((a, b) => a - b));
    const found = [];
    set.each((one) => found.push(one));
    assert.deepEqual(found, numbers);
    for (const one of [...numbers, other]) assert.equal(set.includes(one), numbers.includes(one));
  });
  fc.assert(property, { seed: 9 });
});
