import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { run as runFromLibrary } from "fuzzy-monkey";
import { monkey } from "../support/monkey.js";
import { testFile, toy } from "../support/toy.js";

const testsOf = (run) => run.iterations.map(({ test }) => test);
const drawsOf = (run) => run.iterations.map(({ test, targets }) => [test, ...targets].join());

test("a random run makes 100 iterations, keeps its quorum, and fills its folder", async () => {
  const run = await monkey(0, ["run", "--nodes", "5", "--only", "{stop,start,flip,restart,crash}"], {
    cwd: toy({ quiet: "0ms" }),
  });
  const { seed, ...summary } = run.summary;
  const counts = { iterations: 100, passed: 100, failed: 0, errors: 0, skipped: 0, known: 0 };
  assert.deepEqual(summary, { format: 1, verdict: "pass", ...counts, failures: [], distinct: [] });
  assert.match(run.stdout, new RegExp(`^.*seed ${seed}\n`));
  assert.match(run.stdout, /\n +100 +pass +\S+ +n\d +[\d.]+m?s/);
  assert.match(run.stdout, /\ntest +runs +passed/);
  assert.ok(!/[\r]/.test(run.stdout) && !run.stdout.includes("\x1b"));
  const files = [
    "cluster.log",
    "controller.jsonl",
    "journal.jsonl",
    "junit.xml",
    "report.html",
    "run.json",
    "summary.json",
    "summary.md",
  ];
  assert.deepEqual(readdirSync(join(run.cwd, "logs/latest")).sort(), files);
  assert.match(
    run.file("cluster.log"),
    /Z n1 ready\n[\s\S]*=== start of test 1: [\s\S]*=== end of test 100: /,
  );
  assert.doesNotMatch(run.file("cluster.log"), /marker/);
  assert.equal(JSON.parse(run.file("run.json")).system.members.length, 5);
  assert.ok(run.journal.every(({ job }) => job === 0));
  let [up, fewest] = [0, 5];
  for (const { type, action, iteration } of run.journal) {
    if (type === "iteration" && iteration === 100) break;
    if (type === "action") up += action === "start" ? 1 : -1;
    if (action === "stop" || action === "crash") fewest = Math.min(fewest, up);
  }
  assert.equal(fewest, 3);
});

test("the same seed gives the same draws, and a seed is text", async () => {
  const cwd = toy({ nodes: 5 });
  const draws = [];
  for (const seed of ["1e3", "1e3", "1000"])
    draws.push(
      drawsOf(
        await monkey(0, ["run", "--seed", seed, "--skip", "stop-during-start", "--iterations", "12"], {
          cwd,
        }),
      ),
    );
  assert.deepEqual(draws[0], draws[1]);
  assert.notDeepEqual(draws[0], draws[2]);
});

test("--once runs each test that applies, and prepares the cluster for it", async () => {
  const run = await monkey(
    0,
    ["run", "--once", "--only", "{crash,flip,pause,restart,start,stop}", "--skip", "fl*"],
    { cwd: toy() },
  );
  assert.deepEqual(testsOf(run), ["crash", "restart", "start", "stop"]);
  assert.deepEqual(run.iterations[2].prepared, ["stop n3"]);
  assert.match(run.stdout, /not run: pause \(the system has no peerLost signal; add signals.peerLost\)/);
});

test("--sequence repeats, and counts each test as an iteration", async () => {
  const run = await monkey(0, ["run", "--sequence", "stop, restart", "--iterations", "5"], { cwd: toy() });
  assert.deepEqual(testsOf(run), ["stop", "restart", "stop", "restart", "stop"]);
  assert.deepEqual(run.iterations[1].prepared, [`start ${run.iterations[0].targets}`]);
});

test("--duration ends a run, and --only holds even where its test is not eligible", async () => {
  const run = await monkey(0, ["run", "--duration", "1s", "--only", "stop"], { cwd: toy() });
  assert.deepEqual([...new Set(testsOf(run))], ["stop"]);
  assert.ok(run.journal.at(-1).ms >= 1000);
});

test("a run in which no test ran gives status 3", async () => {
  assert.match(
    (await monkey(3, ["run", "--only", "pause"], { cwd: toy() })).stderr,
    /no test applies.*\(pause: the system has no peerLost signal/,
  );
  const cwd = toy({}, testFile("await log.expect(signals.leader(), () => n.crash());"));
  const run = await monkey(3, ["run", "--only", "mine"], { cwd });
  assert.deepEqual(
    [run.summary.skipped, run.summary.passed, run.iterations[0].reason],
    [1, 0, "the system has no leader signal"],
  );
});

test("a test of steps is one iteration, with each step's draws", async () => {
  const files = testFile('draw("colour", ["red"]); await delay("gap", "5ms", "5ms");');
  const cwd = toy({ tests: [{ name: "both", steps: ["stop", "mine", "stop"] }] }, files);
  const [{ draws, prepared }] = (await monkey(0, ["run", "--once", "--only", "both"], { cwd })).iterations;
  const named = draws.map(({ name, role }) => `${name} ${role}`);
  assert.deepEqual(named, [
    "1.stop/victim up",
    "2.mine/colour value",
    "2.mine/gap delay",
    "3.stop/victim up",
  ]);
  assert.deepEqual(prepared, [`start ${draws[0].value}`]);
});

test("placeholders take each node's values", async () => {
  const cwd = toy({
    nodes: 2,
    quorum: "none",
    ports: ["a", "b"],
    lists: { all: { each: "{index}/{nodes}", join: " + " } },
    settings: { word: "unset" },
    env: { WHO: "{node}'s {word}" },
    facts: { shout: { run: "echo {node} | tr n N" } },
    start: 'echo "ready $WHO" {all} {peers} $(({port.b} - {port} != 0)); exec sleep 1000',
    audits: [{ name: "fact", run: "test {shout} = N{index}", expect: "all" }],
  });
  const run = await monkey(0, ["run", "--once", "--only", "start", "--set", "word=a=b; $(c)"], { cwd });
  assert.match(run.file("cluster.log"), /n1 ready n1's a=b; \$\(c\) 1\/2 \+ 2\/2 n2=[\d.]+:\d+ 1\n/);
});

test("the library runs clusters side by side in one process", async () => {
  const system = toy();
  const results = await Promise.all(
    ["a", "b"].map((name) =>
      runFromLibrary({
        system,
        only: ["restart", "kill"],
        iterations: 3,
        seed: name,
        out: join(system, name),
      }),
    ),
  );
  assert.deepEqual(
    results.map(({ verdict, passed }) => [verdict, passed]),
    [
      ["pass", 3],
      ["pass", 3],
    ],
  );
  await assert.rejects(runFromLibrary({ system, iteration: 3 }), /Did you mean "iterations"/);
});
