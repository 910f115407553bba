import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { allGone, endsWith, monkey, startMonkey, until } from "../support/monkey.js";
import { TURN, testFile, toy } from "../support/toy.js";
import { trapCluster } from "../triage/trap.js";

const words = (text) => text.split(" ");
const inOrder = ({ iterations }) => iterations.toSorted((a, b) => a.iteration - b.iteration);
const numbersOf = (run) => inOrder(run).map(({ iteration }) => iteration);
const drawsOf = (events) => events.map(({ iteration, test, draws }) => ({ iteration, test, draws }));
const upTo = (last) => Array.from({ length: last }, (_, at) => at + 1);

/** Each job's second test leaves its process's id in a file, and waits for the file `go`. */
const GATED = testFile(`${TURN}
  const fs = await import("node:fs");
  if (turn === 2) fs.writeFileSync("at-gate-" + process.pid, "");
  while (turn === 2 && !fs.existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 20));`);

async function atGate(args) {
  const cwd = toy({ nodes: 1 }, GATED);
  const run = startMonkey(words(`run --only mine --jobs 2 --out r ${args}`), { cwd });
  const waiting = () => readdirSync(cwd).flatMap((name) => /^at-gate-(\d+)/.exec(name)?.[1] ?? []);
  await until(() => waiting().length === 2, "both jobs to be in their second test at the same time");
  return { run, cwd, pids: waiting().map(Number), open: () => writeFileSync(join(cwd, "go"), "") };
}

test("jobs share the iterations, draw apart, and each repeats as a shard", async () => {
  const cwd = trapCluster();
  const flags = "run --only tag:own --set bug=off --seed s --iterations 20";
  const run = await monkey(0, words(`${flags} --jobs 3 --out r`), { cwd });
  assert.deepEqual(numbersOf(run), upTo(20));
  assert.deepEqual([run.summary.iterations, run.summary.passed, run.summary.seed], [20, 20, "s"]);
  const [first, second] = [1, 2].map((number) => run.iterations.filter(({ job }) => job === number));
  assert.notDeepEqual(...[first, second].map((events) => events.map(({ draws }) => draws)));
  const shard = await monkey(0, words(`${flags} --shard 2/3 --out s`), { cwd });
  assert.deepEqual(drawsOf(shard.iterations), drawsOf(second));
  assert.match(run.file("junit.xml"), /<testsuite name="[^"]+" tests="20" failures="0"/);
  assert.match(run.file("cluster.log"), /Z 3\/n2 ready\n/);
  assert.match(run.file("cluster.log"), /Z === job 2: end of test 20: /);
});

test("with --once each test runs once, and a job with nothing to show is no error", async () => {
  const skipping = testFile('await pick("victim", "down");', "", "never");
  const cwd = toy({ nodes: 1 }, { ...skipping, ...testFile("", "", "only") });
  const run = await monkey(0, words("run --once --only never --only only --jobs 3"), { cwd });
  assert.deepEqual(
    inOrder(run).map(({ job, test, verdict }) => `${job} ${test} ${verdict}`),
    ["1 never skip", "2 only pass"],
  );
  await monkey(3, words("run --only never --iterations 2 --jobs 2"), { cwd });
});

test("a failure of several jobs is one, with its evidence, hook, replay and shrinking", async () => {
  const cwd = trapCluster({ nodes: 1 });
  const hook = 'echo "$FUZZY_MONKEY_COUNT $(ls "$FUZZY_MONKEY_EVIDENCE/failure.json")" >>heard';
  const args = [
    ...words("run --sequence idle,arm,spring --iterations 6 --jobs 2 --out r --on-failure"),
    hook,
  ];
  const run = await monkey(1, args, { cwd });
  assert.deepEqual(
    run.summary.distinct.map(({ count }) => count),
    [2],
  );
  const heard = readFileSync(join(cwd, "heard"), "utf8").trim().split("\n").sort();
  assert.match(heard.join(), /^1 \S+\/jobs\/\d\/evidence\/000[56]-spring\/failure.json,2 \S+failure.json$/);
  assert.match(run.file("report.html"), /href="\.\/jobs\/2\/evidence\/0006-spring\/"/);
  const [, repeat] = /^repeat with: fuzzy-monkey (.*)/m.exec(run.stdout);
  const again = await monkey(1, words(repeat), { cwd });
  assert.equal(again.summary.failures[0].iteration, run.summary.distinct[0].iteration);
  const replay = await monkey(1, words("replay r --to 6"), { cwd });
  assert.match(replay.stdout, /2 passed, 1 failed/);
  assert.match(replay.stdout, /no departure/);
  const mixed = await monkey(2, words("replay r --from 1 --to 6"), { cwd });
  assert.match(mixed.stderr, /--from 1 is a test of job 1, and --to 6 of job 2/);
  const shrunk = await monkey(0, words("shrink r --json --jobs 3"), { cwd });
  const { sequence, failed, tried } = JSON.parse(shrunk.stdout);
  assert.deepEqual([sequence, failed, tried], [["arm", "spring"], 5, 5]);
});

test("--until-fail stops the other jobs, and --keep keeps only the cluster that failed", async () => {
  const firstFails = testFile(`const { mkdirSync } = await import("node:fs");
    try { mkdirSync("first"); } catch { await new Promise(() => {}); }
    audit({ name: "never", run: "false", expect: "all", when: "always" });`);
  const run = startMonkey(words("run --only mine --jobs 3 --until-fail --keep"), {
    cwd: toy({ nodes: 1 }, firstFails),
  });
  await run.ended;
  const kept = [...run.stdout.matchAll(/remove the cluster with: kill -HUP -(\d+)/g)];
  for (const [, group] of kept) process.kill(-group, "SIGHUP");
  assert.deepEqual(
    [run.status, kept.length, run.summary.iterations, run.summary.errors],
    [1, 1, 1, 0],
    run.output,
  );
  await allGone(run);
});

test("a job that is killed is the harness's trouble, and the others go on", async () => {
  const { run, pids, open } = await atGate("--iterations 6");
  process.kill(pids[0], "SIGKILL");
  await until(() => run.stderr.includes("ended with"), "the loss to be noticed");
  open();
  await run.ended;
  assert.match(run.stderr, /job \d ended with .*SIGKILL/);
  assert.deepEqual([run.status, run.summary.verdict, run.summary.passed], [3, "error", 4]);
  await allGone(run);
});

for (const signal of ["SIGINT", "SIGKILL"])
  test(`after ${signal} no job stays behind, and --resume runs what is left once`, async () => {
    const { run, cwd, open } = await atGate("--iterations 7");
    run.child.kill(signal);
    if (signal === "SIGINT") await endsWith(130, run);
    await allGone(run);
    assert.equal(existsSync(join(cwd, "r/summary.json")), signal === "SIGINT");
    open();
    await monkey(0, words("run --resume r"), { cwd });
    assert.deepEqual(numbersOf(run), upTo(7));
    await monkey(0, words("run --resume r --iterations 8"), { cwd });
    assert.deepEqual([numbersOf(run), run.summary.passed], [upTo(8), 8]);
  });

test("a resumed job that dies before it has begun is no pass, and one that has lost tests is not resumed", async () => {
  const dying =
    'if (process.send && (await import("node:fs")).existsSync("die")) process.kill(process.pid, "SIGKILL");';
  const cwd = toy(
    { nodes: 1 },
    { "tests-bank/mine.ts": `${dying}\nexport default { name: "mine", async run() {} };` },
  );
  await monkey(0, words("run --only mine --jobs 2 --iterations 2 --out r"), { cwd });
  writeFileSync(join(cwd, "die"), "");
  assert.match((await monkey(3, words("run --resume r --iterations 4"), { cwd })).stderr, /job 2 ended with/);
  rmSync(join(cwd, "r/jobs/2"), { recursive: true });
  const refused = await monkey(2, words("run --resume r --iterations 4"), { cwd });
  assert.match(refused.stderr, /jobs\/2\/journal.jsonl has lost its test 2/);
});

test("a job that never got to its tests is no pass, even if the reason is known", async () => {
  const onlyFirst = {
    name: "first",
    run: "mkdir {here}/first && touch {dir}/won; test -e {dir}/won",
    expect: "all",
  };
  const keys = {
    nodes: 1,
    audits: [{ ...onlyFirst, when: "always" }],
    known: [{ pattern: "first", reason: "a race" }],
  };
  const run = await monkey(3, words("run --only mine --jobs 2 --iterations 2"), {
    cwd: toy(keys, testFile("")),
  });
  assert.deepEqual([run.summary.passed, run.summary.errors], [1, 1]);
});

test("jobs and shards that cannot be are refused", async () => {
  const cwd = toy();
  for (const [flags, complaint] of [
    ["--jobs 0", /--jobs .*1/],
    ["--shard 0/2", /--shard must be I\/N/],
    ["--shard 3/2", /--shard must be I\/N/],
    ["--shard 2", /--shard must be I\/N/],
    ["--shard 4/4 --iterations 3", /--shard 4\/4 has no test to run: the whole run has only 3/],
  ])
    assert.match((await monkey(2, words(`run ${flags}`), { cwd })).stderr, complaint);
});
