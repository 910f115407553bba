import assert from "node:assert/strict";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { poll } from "../../src/base/deadline.js";
import { needsNamespaces } from "../support/available.js";
import { allGone, endsWith, monkey, startMonkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { IDLE, OBEDIENT, obeying, TELL, testFile, toy } from "../support/toy.js";
import { COMPLAINT, trapCluster } from "./trap.js";

const words = (text) => text.split(" ");
const RANDOM_RUN = "run --only tag:own --seed far --until-fail --out r";
const lastLineOf = (run) => JSON.parse(run.stdout.trim().split("\n").at(-1));

test("a random run shrinks to its pair, and the written test fails with the bug and passes without", async () => {
  const cwd = trapCluster();
  const record = await monkey(1, words(RANDOM_RUN), { cwd });
  assert.ok(record.summary.iterations > 4);
  const shrunk = await monkey(0, words("shrink r --json"), { cwd });
  const command = "fuzzy-monkey run --sequence arm,spring --until-fail";
  assert.deepEqual(lastLineOf(shrunk), { sequence: ["arm", "spring"], command, failed: 5, tried: 5 });
  await monkey(1, words(command).slice(1), { cwd });
  const [, written] = /run that with: fuzzy-monkey (.*)/.exec(shrunk.stderr);
  assert.equal((await monkey(1, words(written), { cwd })).summary.iterations, 1);
  copyFileSync(join(cwd, "r/shrunk/1/shrunk-arm-spring.ts"), join(cwd, "tests-bank/found.ts"));
  await monkey(0, words("run --sequence shrunk-arm-spring --iterations 3 --set bug=off"), { cwd });
  assert.match(record.file("report.html"), /Shrunk to.*arm,spring fails 5 of 5/);
  assert.doesNotMatch(record.file("report.html"), /<b>sprung/);
  assert.match(record.file("summary.md"), /Shrunk to ` arm,spring fails 5 of 5/);
  assert.match(record.file("shrunk/1/run/report.html"), /<title>Failed/);
  assert.deepEqual(
    readdirSync(join(cwd, "r")).filter((name) => name.startsWith(".")),
    [],
  );
  assert.match(
    (await monkey(2, words("shrink r --failure 2"), { cwd })).stderr,
    /distinct failures of r are\n {2}1\. oh-darn: ERROR/,
  );
  writeFileSync(
    join(cwd, "r/shrunk/1/result.json"),
    record.file("shrunk/1/result.json").replace('"format": 1', '"format": 2'),
  );
  assert.match(
    (await monkey(2, words("report r"), { cwd })).stderr,
    /result.json: format: it needs a later release/,
  );
});

test("a failure that comes only now and then is reported with its rate", async () => {
  const everyThird = "(globalThis.turn = (globalThis.turn ?? 0) + 1) % 3 === 0";
  const cwd = trapCluster({ nodes: 1 }, everyThird);
  await monkey(1, words("run --sequence arm,spring --until-fail --out r"), { cwd });
  const { sequence, failed, tried } = lastLineOf(await monkey(0, words("shrink r --json"), { cwd }));
  assert.deepEqual([sequence, tried], [["arm", "spring"], 20]);
  assert.ok(failed === 6 || failed === 7, `${failed}`);
});

test("an interrupted shrink gives the best so far, and a killed one has it on disk", async () => {
  const cwd = trapCluster();
  const record = await monkey(1, words(RANDOM_RUN), { cwd });
  const stored = () => JSON.parse(record.file("shrunk/1/result.json"));
  const ended = async (signal) => {
    const shrinking = startMonkey(words("shrink r --json"), { cwd });
    await until(() => shrinking.stderr.includes("fails with"), "a sequence that fails");
    shrinking.child.kill(signal);
    return shrinking;
  };
  const killed = await ended("SIGKILL");
  await allGone(killed);
  assert.equal(stored().sequence.at(-1), "spring");
  writeFileSync(
    join(cwd, "r/shrunk/1/result.json"),
    JSON.stringify({ ...stored(), sequence: Array(99).fill("idle") }),
  );
  const { sequence, failed } = lastLineOf(await endsWith(130, await ended("SIGINT")));
  assert.ok(sequence.includes("arm") && sequence.at(-1) === "spring" && failed > 0);
  assert.deepEqual(stored().sequence, sequence);
  assert.deepEqual(
    readdirSync(join(cwd, "r")).filter((name) => name.startsWith(".")),
    [],
  );
  writeFileSync(join(cwd, "r/shrunk/1/result.json"), JSON.stringify({ ...stored(), sequence: ["better"] }));
  assert.deepEqual(lastLineOf(await endsWith(130, await ended("SIGINT"))).sequence, ["better"]);
});

test("a candidate whose test throws is passed over", async () => {
  const needy =
    'if ((await n.exec(`test -e ${n.dir}/made`)).status !== 0) throw new Error("not made"); await tell(n, "echo ERROR: made");';
  const files = {
    ...testFile("await n.exec(`touch ${n.dir}/made`);", "", "make"),
    ...testFile(`${TELL} ${needy}`),
  };
  const cwd = toy({ nodes: 1, start: OBEDIENT }, files);
  await monkey(1, words("run --sequence make,mine --until-fail --out r"), { cwd });
  const { stdout } = await monkey(0, words("shrink r"), { cwd });
  assert.match(stdout, /3 tries in a row had no verdict: Error: not made[\s\S]*make,mine fails 5 of 5/);
});

test("a failure that does not come again gives status 3, and one that needs no test is refused", async () => {
  const once =
    'if (!process.getBuiltinModule("fs").existsSync("r/summary.json")) await tell(n, "echo ERROR: once");';
  const { cwd } = await obeying(1, once, { keys: { nodes: 1 }, args: words("--iterations 1 --out r") });
  assert.match(
    (await monkey(3, words("shrink r --budget 3s"), { cwd })).stdout,
    /the failure did not come again/,
  );
  const boot = await monkey(1, words("run --only restart --until-fail --shrink"), {
    cwd: toy({ start: `echo ERROR: boot; echo ready; ${IDLE}` }),
  });
  assert.match(boot.stderr, /cannot shrink: failure 1 came as the cluster booted/);
  const fine = await monkey(0, words("run --only restart --iterations 1 --shrink"), { cwd: toy() });
  assert.match((await monkey(2, ["shrink"], { cwd: fine.cwd })).stderr, /has no failure to shrink/);
  assert.match((await monkey(0, ["explain"], { cwd: fine.cwd })).stdout, /no failure to explain in 1 test/);
});

test("run --shrink shrinks each distinct failure before the hook for the end, and explain names their causes", async () => {
  const cwd = trapCluster({ nodes: 1 });
  const [[file, text]] = Object.entries(
    testFile(`${TELL} await tell(n, "echo panic: other");`, 'tags: ["own"],', "other"),
  );
  writeFileSync(join(cwd, file), text);
  const flags = [
    ...words("run --only tag:own --seed two --iterations 160 --shrink --out r --on-end"),
    "ls r/shrunk",
  ];
  const run = await monkey(1, flags, { cwd });
  assert.deepEqual([...run.stdout.matchAll(/^(\S+) fails 5 of 5/gm)].map(([, names]) => names).sort(), [
    "arm,spring",
    "other",
  ]);
  assert.match(run.stdout, /^1\n2\n/m);
  const { stdout } = await monkey(0, words("explain r r --json"), { cwd });
  const causes = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(causes.map(({ predicate }) => /other|spring/.exec(predicate)[0]).sort(), [
    "other",
    "spring",
  ]);
  assert.equal(
    causes.find(({ predicate }) => predicate.includes("other")).failing,
    run.summary.failures.filter(({ test }) => test === "other").length,
  );
  assert.ok(
    (await monkey(0, words("explain r"), { cwd })).stdout.includes(
      `only in failing tests:\n     ${COMPLAINT}`,
    ),
  );
  assert.match(
    run.file("report.html"),
    /<dt>Cause<\/dt>.*Fails \d+ of \d+ times when the test is other; 0 of/,
  );
});

test(
  "a written test slows the nodes that it names, for as long as it runs",
  await needsNamespaces(),
  async () => {
    const slow =
      "name: slowly\nspeeds: { n1: 0.1, n2: 0.1, n3: 0.1 }\nsteps: [{ test: restart-one-by-one }]\n";
    const cwd = scratch({
      "slow.yaml": slow,
      "bad.yaml": slow.replace("0.1", "7"),
      "typo.yaml": slow.replace("test:", "tset:"),
    });
    const demo = (status, flags) =>
      monkey(status, words(`run demo --set bug=slow-only --set beat=200 --iterations 1 ${flags}`), { cwd });
    assert.match(
      (await demo(1, "--test slow.yaml --sequence slowly")).summary.failures[0].message,
      /the index was released/,
    );
    assert.match(
      (await demo(2, "--test bad.yaml")).stderr,
      /bad.yaml:2: .*speeds.n1 must be a share of a processor/,
    );
    assert.match((await demo(2, "--test typo.yaml")).stderr, /typo.yaml:3: .*tset is not a key of a step/);
    assert.match((await demo(2, "--test none.ts")).stderr, /--test .*none.ts: there is no such/);
  },
);

test("the demo's pause-then-restart shrinks to its pair", await needsNamespaces(), async () => {
  const flags = "--set bug=pause-then-restart --set beat=200 --sequence kill,pause,restart";
  const { cwd } = await monkey(1, words(`run demo ${flags} --iterations 100 --until-fail --seed 1 --out r`));
  const shrinking = startMonkey(words("shrink r --json"), { cwd });
  await poll(() => /: pause,restart$/m.test(shrinking.stderr) || shrinking.status !== undefined, 20 * 60_000);
  shrinking.child.kill("SIGINT");
  assert.deepEqual(lastLineOf(await endsWith(130, shrinking)).sequence, ["pause", "restart"]);
});
