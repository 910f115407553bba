import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { poll } from "../../src/base/deadline.js";
import { needsNamespaces } from "../support/available.js";
import { allGone, endsWith, monkey, startMonkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { OBEDIENT, TELL, testFile, toy } from "../support/toy.js";
import { COMPLAINT, lastLineOf, RANDOM_RUN, trapCluster, words } from "../triage/trap.js";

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
