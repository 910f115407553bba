import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import seedrandom from "seedrandom";
import { pairsOf } from "../../src/report/html/pairs.js";
import { slowdownOf } from "../../src/report/slowdown.js";
import { failing, madeUpRun } from "../support/made-up-run.js";
import { monkey } from "../support/monkey.js";
import { OBEDIENT, TELL, testFile, toy } from "../support/toy.js";

test("chance is seldom a slowdown, and half as long again nearly always is", () => {
  const random = seedrandom("slow");
  // Quick for a follower and slow for the leader, so that the median alone would jump by chance.
  const twoHumps = () => (random() < 0.5 ? 200 : 900) * (1 + random() / 5);
  const oneHump = () => 500 * (1 + random() / 2);
  const flagged = (draw, factor) => {
    const sample = (by) => Array.from({ length: 20 }, () => by * draw());
    return Array.from({ length: 2000 }, () => slowdownOf(sample(1), sample(factor))).filter(Boolean).length;
  };
  assert.ok(flagged(twoHumps, 1) <= 3);
  assert.ok(flagged(oneHump, 1.5) >= 1980);
  const [quick, slow] = [Array(8).fill(10), Array(8).fill(900)];
  assert.deepEqual(slowdownOf(quick, slow), { beforeMs: 10, afterMs: 900 });
  for (const [before, after] of [
    [quick.slice(1), slow],
    [slow, quick],
    [quick, quick.map((ms) => 3 * ms)],
  ])
    assert.equal(slowdownOf(before, after), undefined);
});

test("a pair is two tests in a row on one cluster", () => {
  const played = ["a", "b", "a", "skipped", "b", "(rebuild)", "c"].map((name) => ({
    name,
    isTest: name !== "(rebuild)",
    result: { skipped: "skip", b: "fail" }[name] ?? "pass",
  }));
  const pairs = [...pairsOf(played)].flatMap(([first, row]) =>
    [...row].map(([second, pair]) => [first, second, pair]),
  );
  assert.deepEqual(pairs, [
    ["a", "b", { runs: 2, failures: 2 }],
    ["b", "a", { runs: 1, failures: 0 }],
  ]);
});

test("--against shows new failures and slower recoveries, and those alone", async () => {
  const old = madeUpRun(
    1000,
    ({ iteration }) => ({ 5: failing("n1 is split"), 6: failing("was mended") })[iteration],
  );
  const now = madeUpRun(1000, ({ iteration, test: name, recoveryMs }) => ({
    ...{ 50: failing("n3 is split"), 60: failing("n2 forgot") }[iteration],
    ...(name === "test-07" && { recoveryMs: 2 * recoveryMs }),
  }));
  const { stdout } = await monkey(0, ["report", now, "--against", old]);
  assert.match(
    stdout,
    /1 new failure:\n +audit: \* forgot \(1 time\)\n +1 slower recovery among 40 tests:\n +test-07: from \d+ms to \S+s\n +1 old failure did not come:\n +audit: was mended/,
  );
  for (const name of ["report.html", "summary.md"])
    assert.match(readFileSync(join(now, name), "utf8"), /1 new failure[\s\S]*test-07: from/);
  assert.match(
    (await monkey(0, ["report", old, "--against", old])).stdout,
    /No new failure.\n +No slower recovery among 40 tests/,
  );
});

test("recovery time is the wait for the system, without the test's own delays or the quiet period", async () => {
  const body = `${TELL} await delay("d", "1s", "1s"); await log.expect("^back", async () => { await (await n.pause()).undo(); await tell(n, "sleep 0.3; echo back"); });`;
  const cwd = toy({ start: OBEDIENT, quiet: "1s", aftermath: "0s" }, testFile(body));
  const [{ recoveryMs, ms, waits }] = (
    await monkey(0, ["run", "--sequence", "mine", "--iterations", "1"], { cwd })
  ).iterations;
  assert.ok(recoveryMs >= 300 && recoveryMs <= ms - 1990, `${recoveryMs} of ${ms}`);
  assert.deepEqual(
    waits.map(({ what, limitMs }) => [what, limitMs]),
    [
      ["/^back/", 20_000],
      ["settling", 20_000],
    ],
  );
});
