import assert from "node:assert/strict";
import { describe, it, test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { IDLE, obeying, onRestart, runOwnTest, testFile, toy } from "../support/toy.js";
import { lastLineOf, words } from "../triage/trap.js";

describe("storm", await needsNamespaces(), () => {
  it("overlaps faults of different kinds, ends them all, and is replayed with the same", async () => {
    const cwd = toy({ talks: true, fileSystem: "ordinary", hold: "100ms" });
    const run = await monkey(0, words("run --only storm --iterations 8 --seed 1 --out r"), { cwd });
    const faultsOf = ({ iterations }) =>
      iterations.map(({ draws }) => draws.filter(({ role }) => role === "optional"));
    assert.ok(new Set(faultsOf(run).flatMap((faults) => faults.map(({ value }) => value))).size >= 5);
    const states = new Map();
    let most = 0;
    for (const { type, node, state } of run.journal) {
      if (type === "state") states.set(node, state);
      if (type === "iteration") assert.deepEqual([...states.values()], ["up", "up", "up"]);
      most = Math.max(most, new Set([...states.values()].filter((one) => one !== "up")).size);
    }
    assert.ok(most >= 2);
    assert.deepEqual(faultsOf(await monkey(0, words("replay r --out again"), { cwd })), faultsOf(run));
  });

  it("fails a node that does not come back, and shrinks to the one fault that it takes", async () => {
    const keys = {
      talks: true,
      fileSystem: "ordinary",
      aftermath: "0ms",
      start: onRestart("echo ERROR: no way back"),
    };
    const cwd = toy(keys);
    const { iterations } = await monkey(1, words("run --only storm --until-fail --seed 1 --out r"), { cwd });
    assert.ok(iterations.at(-1).draws.filter(({ role }) => role === "optional").length > 1);
    const shrunk = await monkey(0, words("shrink r --json"), { cwd });
    assert.match(shrunk.stderr, /: storm \((kill|crash)\)\n\n/);
    assert.equal(lastLineOf(shrunk).failed, 5);
  });
});

test("a moment is a line of any node, and a replay waits for the same kind of line", async () => {
  const body = `const waiting = moment("rare");
    for (const word of "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") await cluster.all[1].exec(["sh", "-c", 'echo "phase $0$0 of 7" >>say', word]);
    const node = await waiting;
    if (node !== cluster.all[1]) fail("the moment was not found");`;
  const file = Object.values(testFile(body))[0].replace("{ cluster,", "{ moment, cluster,");
  const start = ": >say; echo ready; exec tail -n +1 -s 0.02 -f say";
  const cwd = toy({ start, hold: "30s" }, { "tests-bank/mine.ts": file });
  const momentsOf = ({ iterations }) =>
    iterations.flatMap(({ draws }) => draws.flatMap(({ role, value }) => (role === "moment" ? value : [])));
  const taken = momentsOf(await monkey(0, words("run --sequence mine --iterations 2 --out r"), { cwd }));
  assert.match(taken.join(), /^phase \w\w of \*,phase \w\w of \*$/);
  assert.deepEqual(momentsOf(await monkey(0, words("replay r --from 2 --out again"), { cwd })), [taken[1]]);
});

test("a moment that did not come does not come in the replay either", async () => {
  const body = `const waiting = moment("rare");
    if (process.env.LOUD) await cluster.all[1].exec(["sh", "-c", "seq 50 | tr 0-9 a-j >>say"]);
    if (await waiting) fail("a moment came");`;
  const file = Object.values(testFile(body))[0].replace("{ cluster,", "{ moment, cluster,");
  const start = ": >say; echo ready; exec tail -n +1 -s 0.02 -f say";
  const cwd = toy({ start, hold: "300ms" }, { "tests-bank/mine.ts": file });
  await monkey(0, words("run --sequence mine --iterations 1 --out r"), { cwd });
  const replay = await monkey(0, words("replay r --out again"), { cwd, env: { LOUD: "1" } });
  assert.match(replay.file("cluster.log"), /n2 ej/);
});

test("a failure that is known during one kind of fault is new during another", async () => {
  const keys = { known: [{ pattern: "slow", during: "pause", reason: "it is in the tracker" }] };
  const complain = 'await tell(n, "echo ERROR: slow");';
  const known = await obeying(3, `await cluster.all[1].pause(); ${complain}`, { keys });
  assert.equal(known.summary.known, 1);
  assert.equal((await obeying(1, `await cluster.all[1].kill(); ${complain}`, { keys })).summary.failed, 1);
});

test("a run with a duration is guided unless it is told otherwise, and a resumed run keeps its strategy", async () => {
  const cwd = toy({ start: `echo ready; ${IDLE}` });
  const modeOf = async (flags) =>
    (await monkey(0, words(`run --only restart ${flags}`), { cwd })).journal[0].mode;
  assert.equal(await modeOf("--duration 1ms --out a"), "guided");
  assert.equal(await modeOf("--duration 1ms --strategy uniform --out b"), "random");
  assert.equal(await modeOf("--iterations 1 --out c"), "random");
  const resumed = await monkey(0, words("run --resume c --duration 2s"), { cwd });
  assert.doesNotMatch(resumed.stdout, /guided/);
});

test("a node that may fail under a fault has no excuse in a life that starts after it", async () => {
  const keys = { start: onRestart("echo ERROR: stale") };
  const body = (undo) =>
    `n.mayFail(); const slow = await n.slow(0.9); ${undo} await n.kill(); await log.expect("^ready", () => n.start());`;
  await runOwnTest(0, body(""), { keys });
  await runOwnTest(1, body("await slow.undo();"), { keys });
});
