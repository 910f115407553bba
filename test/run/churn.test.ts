import assert from "node:assert/strict";
import { test } from "node:test";
import { monkey } from "../support/monkey.js";
import { testFile, toy } from "../support/toy.js";

// `stir` has a node log a line long after the quiet period.
const start = `trap '(sleep 0.6; echo rebalanced $$ shards) &' HUP; echo ready; while :; do sleep 0.02; done`;
const tests = (then) => ({
  ...testFile('await n.signal("SIGHUP", "bash");', "", "stir"),
  ...testFile(`await (await cluster.all[1].pause()).undo(); ${then}`, "", "next"),
});
const churnOf = (run) =>
  run.journal.filter(({ type }) => type === "churn").map(({ iteration, test }) => `${iteration} ${test}`);
const run = (status, keys, then, iterations) =>
  monkey(status, ["run", "--sequence", "stir,next", "--iterations", `${iterations}`], {
    cwd: toy({ start: ["bash", "-c", start], aftermath: "1500ms", ...keys }, tests(then)),
  });

test("late lines are charged to their test, also when they come in the next, with the line to wait for", async () => {
  const result = await run(0, {}, 'await delay("d", "1500ms", "1500ms");', 4);
  assert.deepEqual(churnOf(result), ["1 stir", "3 stir"]);
  for (const text of [result.stdout, result.file("report.html")])
    assert.match(
      text,
      /1 line came up to \S+ after stir was judged. It should wait for \/rebalanced \\d\+ shards\//,
    );
});

test("a failure right after churn says so", async () => {
  const result = await run(1, {}, 'await log.expect("never", () => {}, { timeout: "100ms" });', 2);
  assert.deepEqual(result.iterations[1].afterChurn, { iteration: 1, test: "stir" });
  assert.match(result.stdout, /this came right after test 1, stir, whose late churn/);
});

test("a late Oh Darn fails the test that it follows, and chatter is no churn", async () => {
  const failed = await run(1, { ohDarn: ["rebalanced"] }, "", 2);
  assert.deepEqual(
    failed.summary.failures.map(({ test }) => test),
    ["stir"],
  );
  assert.deepEqual(churnOf(await run(0, { chatter: ["rebalanced"] }, "", 2)), []);
});

test("an ignore entry for a test or its fault still applies in that test's aftermath", async () => {
  const ignoring = (scope) => ({ ohDarn: ["rebalanced"], ignore: [{ pattern: "rebalanced", ...scope }] });
  await run(0, ignoring({ during: "signal" }), "", 1);
  await run(0, ignoring({ test: "stir" }), "", 1);
  await run(1, ignoring({ during: "pause" }), "", 1);
});
