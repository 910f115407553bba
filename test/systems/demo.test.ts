import assert from "node:assert/strict";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { kindsOf, monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { testFile } from "../support/toy.js";

const demo = (status, flags, options) => monkey(status, ["run", "demo", ...flags.split(" ")], options);

test("demo starts on a truncated file, and agrees again", async () => {
  const run = await demo(0, "--sequence truncate-file --iterations 3 --seed torn");
  assert.equal(run.journal.filter(({ action }) => action === "corrupt").length, 3);
});

test(
  "demo keeps its journal short, and a node catches up from a snapshot",
  await needsNamespaces(),
  async () => {
    const isShort = `head -n 1 {dir}/journal | grep -q length...[0-9] && test $(wc -l <{dir}/journal) -lt 10`;
    const cwd = scratch(testFile(`audit({ name: "short", run: "${isShort}", expect: "all" });`));
    const flags = "--test tests-bank/mine.ts --sequence resync,crash-all,mine --iterations 3 --seed short";
    assert.equal((await demo(0, `--set compact=5 ${flags}`, { cwd })).summary.passed, 3);
  },
);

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
