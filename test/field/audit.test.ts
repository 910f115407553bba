import assert from "node:assert/strict";
import { test } from "node:test";
import { packageFile } from "../../src/base/package-files.js";
import { kindsOf, monkey, storyOf } from "../support/monkey.js";
import { testFile, toy } from "../support/toy.js";

const demo = (status, flags) =>
  monkey(status, ["run", "demo", "--field", "--seed", "1", "--set", "beat=100", ...flags.split(" ")]);

test("the planted late-hello is found from the state that a restart leaves, and not from a fresh one", async () => {
  const run = await demo(1, "--set bug=late-hello --sequence pause,restart --iterations 2");
  assert.deepEqual(
    [storyOf(run).slice(0, 3), kindsOf(run)],
    [["boot pass", "pause pass", "restart fail"], ["audit"]],
  );
  assert.match(
    run.stdout,
    /at "beat" with \["n\d","it is lost","an earlier life"\]: ERROR: peer n\d has gone back/,
  );
  assert.match(run.stdout, /repeat with: .* --field/);
});

test("without it, demo passes its validation, also while it is captured", async () => {
  await demo(0, "--sequence restart --iterations 1 --capture");
});

function cluster(field, step, keys = {}, files = {}) {
  const source = `import { choice, desireSnapshot } from ${JSON.stringify(packageFile("dist/src/tools/field/index.js"))};
    process.on("SIGTERM", () => process.exit());
    setInterval(() => { ${step} }, 10);
    console.log("ready");`;
  const audits = [{ name: "explore", field }];
  return toy(
    { nodes: 1, quorum: "none", start: "exec node {here}/app.mjs", timeout: "2m", audits, ...keys },
    { "app.mjs": source, ...testFile(""), ...files },
  );
}

const once = (status, cwd) => monkey(status, ["run", "--sequence", "mine", "--iterations", "1"], { cwd });

test("an audit takes a strategy of the user's, and the system's own Oh Darns", async () => {
  const strategy = `export default async (start) => {
    for (const choice of start.getCurrentChoices()) await start.proceedWithChoice(choice);
    start.reportError("the view is " + start.view);
  };`;
  const step =
    'desireSnapshot("tick", () => 42); const line = choice(["", "ERROR: fine", "woe, excused", "woe is me"], "line"); if (line) console.log(line);';
  const keys = { ohDarn: ["^woe"], defaultOhDarn: false, ignore: ["excused"] };
  const { stdout } = await once(1, cluster("own.mjs", step, keys, { "own.mjs": strategy }));
  assert.deepEqual(
    [...new Set(stdout.match(/at "tick".*/g))],
    ['at "tick" with ["woe is me"]: woe is me', 'at "tick": the view is 42'],
  );
});

test("a validation that cannot run, or that is cut short, is neither a pass nor a failure", async () => {
  const spins = 'desireSnapshot("tick"); while (choice([false, true], "spin")) for (;;);';
  for (const [cwd, expected] of [
    [cluster({ wait: "200ms" }, ""), /n1 could not be validated: it did not call desireSnapshot for 200ms/],
    [
      cluster({ wait: "2m", maxTime: "2m", maxStep: "300ms" }, spins),
      /a path was cut short at "tick" with \[true\]/,
    ],
    [cluster("random", "", { start: "echo ready; exec sleep 1000" }), /it has no process of Node\.js/],
  ])
    assert.match((await once(3, cwd)).output, expected);
});

test("an audit that makes no sense is refused before any node boots", async () => {
  const refusal = async (...args) => (await monkey(2, ["list"], { cwd: cluster(...args) })).stderr;
  assert.match(
    await refusal("depth-frist", ""),
    /monkey\.yaml:\d+: audits\[0\]\.field cannot be used: .*Did you mean "depth-first"/,
  );
  assert.match(await refusal("own.ts", "", {}, { "own.ts": "" }), /must be a JavaScript file/);
  assert.match(
    await refusal("", "", { audits: [{ name: "a", field: "random", when: "always" }] }),
    /when has no meaning here/,
  );
});
