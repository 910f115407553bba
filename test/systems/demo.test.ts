import assert from "node:assert/strict";
import { test } from "node:test";
import { kindsOf, monkey } from "../support/monkey.js";

const demo = (status, flags, options) => monkey(status, ["run", "demo", ...flags.split(" ")], options);

test("demo starts on a truncated file, and agrees again", async () => {
  const run = await demo(0, "--sequence truncate-file --iterations 3 --seed torn");
  assert.equal(run.journal.filter(({ action }) => action === "corrupt").length, 3);
});

for (const [bug, kind] of [
  ["error-on-rejoin", "oh-darn"],
  ["silent-peer", "missing"],
  ["two-owners", "audit"],
]) {
  test(`the planted ${bug} fails as ${kind}`, async () => {
    assert.deepEqual(
      kindsOf(
        await demo(
          1,
          `--set bug=${bug} --sequence crash,crash-leader,start --iterations 6 --until-fail --seed bugs`,
        ),
      ),
      [kind],
    );
  });
}

test("the planted pause-then-restart needs both steps", async () => {
  // The bug needs a restart within ten beats, and a frozen spell of as many. Slow beats keep load out of it.
  const planted = "--set bug=pause-then-restart --set beat=200 --seed 1";
  const { summary } = await demo(1, `${planted} --sequence pause,restart --until-fail --iterations 60`);
  assert.deepEqual(
    summary.failures.map(({ test, kind }) => [test, kind]),
    [["restart", "oh-darn"]],
  );
  await demo(0, `${planted} --sequence restart --iterations 8`);
});

test("the planted slow-only is found with mixed speeds, and not without", async () => {
  const flags = "--set bug=slow-only --sequence restart-one-by-one --iterations 2 --until-fail --seed slow";
  const run = await demo(1, `${flags} --speeds mixed`);
  const { speeds } = run.journal.find(({ type }) => type === "conditions");
  assert.match(run.summary.failures[0].message, /^(n\d) ERROR: the index was released/);
  assert.ok(speeds[run.summary.failures[0].message.split(" ")[0]] < 1);
  await demo(0, flags);
});

test("the planted late-churn is charged to pause, and so is the failure of the restart after it", async () => {
  const run = await demo(
    1,
    "--set bug=late-churn --sequence pause,restart --iterations 20 --until-fail --seed late",
  );
  const charged = run.journal.filter(({ type }) => type === "churn");
  assert.deepEqual([...new Set(charged.map(({ test }) => test))], ["pause"]);
  assert.match(run.stdout, /It should wait for \/rebuilt the member table with \\d\+ peers\//);
  assert.deepEqual([run.iterations.at(-1).test, run.iterations.at(-1).afterChurn.test], ["restart", "pause"]);
});
