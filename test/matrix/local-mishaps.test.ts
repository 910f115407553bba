import assert from "node:assert/strict";
import { describe, it, test } from "node:test";
import { recovers, resetLogConnections, startTwoTests } from "../night/mishap.js";
import { needsNamespaces } from "../support/available.js";
import { allGone, hubOf, monkey, startMonkey, storyOf } from "../support/monkey.js";
import { obeying, runOwnTest, TURN, testFile, toy } from "../support/toy.js";

const HASTY = { timeout: { default: "20s", test: "2s" } };

describe("the local backend's own troubles", await needsNamespaces(), () => {
  it("a hub that is killed", async () => {
    const run = await startTwoTests({});
    process.kill(-hubOf(run), "SIGKILL");
    await recovers(run, /hub process ended/);
  });

  it("a hub that is killed, and leaves nodes on loopback behind", async () => {
    const run = await startTwoTests({ env: { FUZZY_MONKEY_NAMESPACES: "off" } });
    process.kill(hubOf(run), "SIGKILL");
    await recovers(run, /hub process ended/);
  });

  it("a hub that stops answering", async () => {
    const run = await startTwoTests({});
    process.kill(-hubOf(run), "SIGSTOP");
    await recovers(run, /hub process stopped answering/);
  });

  it("a broken log connection", async () => {
    const run = await startTwoTests({});
    resetLogConnections(
      run,
      ["nsenter", "--target", `${hubOf(run)}`, "--user", "--preserve-credentials", "--net"],
      "dst",
    );
    await recovers(run, /the log connection of n\d broke/);
    assert.match(run.stdout, /the harness broke down, so this proves nothing: n1 ERROR: my peer is gone/);
  });
});

test("the run goes on after a test that throws, hangs, loops or lets a rejection go", async () => {
  for (const [slip, name] of [
    ['throw new TypeError("slip");', /TypeError: slip/],
    ["await new Promise(() => {});", /was still running after 2s/],
    ["for (;;);", /the code at .*mine.ts:\d+ held the controller for 2s/],
    ["for (;;) await null;", /the code at .*mine.ts:\d+ held the controller for 2s/],
    ['Promise.reject(new Error("loose")); await delay("d", "1s", "1s");', /loose/],
  ]) {
    await recovers(await startTwoTests({ keys: HASTY, body: `await cluster.all[2].kill(); ${slip}` }), name);
  }
});

test("a loop that cannot be broken into safely ends the run with no verdict", async () => {
  for (const files of [
    testFile('setTimeout(() => { for (;;); }); await delay("d", "1s", "1s");'),
    testFile("", "when() { for (;;); },"),
    // This one loops only when the scheduler asks, after the plan has been made.
    testFile("", 'when() { while (process.getBuiltinModule("fs").existsSync("logs")); return true; },'),
  ]) {
    const run = startMonkey(["run", "--only", "mine", "--on-end", "echo ended: $FUZZY_MONKEY_VERDICT"], {
      cwd: toy(HASTY, files),
    });
    await run.ended;
    assert.equal(run.status, 3, run.output);
    assert.match(run.stderr, /^fuzzy-monkey: .*mine.ts:\d+ held the controller for 2s without a pause\n$/);
    if (run.journal.length > 0)
      assert.match(run.stdout + run.file("summary.md"), /ended: error\n[\s\S]*no verdict/);
    await allGone(run);
  }
});

test("a call that blocks for good ends the controller, and the folder still opens", async () => {
  const files = testFile(
    '(await import("node:child_process")).spawnSync("sh", ["-c", "while kill -0 $PPID; do sleep 0.1; done"]);',
  );
  const run = startMonkey(["run", "--sequence", "mine"], { cwd: toy(HASTY, files) });
  await run.ended;
  assert.match(run.stderr, /a blocking call.* held the controller for 20s/);
  await allGone(run);
  assert.match((await monkey(0, ["report"], { cwd: run.cwd })).stdout, /a blocking call[\s\S]*INTERRUPTED/);
  const resumed = await monkey(3, ["run", "--resume", "logs/latest", "--iterations", "1"], { cwd: run.cwd });
  assert.deepEqual(storyOf(resumed), ["boot pass", "mine skip"]);
});

test("a test that loops casts no doubt on an Oh Darn before it", async () => {
  const body = 'await log.expect("panic", () => tell(n, "echo panic: real")); for (;;);';
  assert.equal((await obeying(1, body, { keys: HASTY })).summary.failures[0].message, "n1 panic: real");
});

test("a rebuild that does not boot is tried again, but not for ever", async () => {
  const start = (boots) =>
    `echo >>{here}/boots; case $(wc -l <{here}/boots | tr -d ' ') in ${boots}) exit 1;; esac; echo ready; exec sleep 1000`;
  const story = async (boots) =>
    runOwnTest(3, `${TURN} if (turn === 1) throw new Error("slip");`, {
      keys: { nodes: 1, start: start(boots) },
      args: ["--iterations", "2"],
    });
  assert.deepEqual(storyOf(await story("2")).slice(1, 5), [
    "mine error",
    "rebuild error",
    "rebuild pass",
    "mine pass",
  ]);
  const lost = await story("[2-9]");
  assert.deepEqual(storyOf(lost).slice(2), Array(3).fill("rebuild error"));
  assert.match(lost.stderr, /did not come back in 3 rebuilds/);
});
