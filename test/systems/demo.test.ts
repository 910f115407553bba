import assert from "node:assert/strict";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { kindsOf, monkey } from "../support/monkey.js";

const demo = (status, flags, options) => monkey(status, ["run", "demo", ...flags.split(" ")], options);

test("demo passes every test once", await needsNamespaces(), async () => {
  const names = (await demo(0, "--once --seed once")).iterations.map(
    ({ test, verdict }) => `${test} ${verdict}`,
  );
  const bank = [
    "crash",
    "crash-leader",
    "flip",
    "isolate",
    "lost-then-found",
    "pause",
    "restart",
    "start",
    "stop",
  ];
  assert.deepEqual(
    names,
    [...bank, "write-then-crash"].map((name) => `${name} pass`),
  );
});

test("demo passes on loopback, and the run says what it lacks", async () => {
  const run = await demo(0, "--once --seed loopback", { env: { FUZZY_MONKEY_NAMESPACES: "off" } });
  assert.match(run.stdout, /note: no partition faults: nodes share loopback/);
});

test("five nodes pass a random run, and draw the same tests again whoever leads", async () => {
  const runs = await Promise.all([1, 2].map(() => demo(0, "--nodes 5 --iterations 25 --seed five")));
  const [first, second] = runs.map((run) => run.iterations.map(({ test }) => test));
  assert.deepEqual(first, second);
});

for (const [bug, kind] of [
  ["error-on-rejoin", "oh-darn"],
  ["silent-peer", "missing"],
  ["two-owners", "audit"],
]) {
  test(`the planted ${bug} fails as ${kind}`, async () => {
    assert.deepEqual(kindsOf(await demo(1, `--set bug=${bug} --once --until-fail --seed bugs`)), [kind]);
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
