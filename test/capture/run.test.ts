import assert from "node:assert/strict";
import { copyFileSync, cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, it } from "node:test";
import { COMPLAINT, DEMO_HUNT } from "../../bench/capture-stability.js";
import { packageFile } from "../../src/base/package-files.js";
import { capturesIn } from "../../src/tools/capture/suite.js";
import { needsDocker, needsNamespaces } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { captureIn, command } from "./kit.js";

const commandsIn = (text) => [...text.matchAll(/fuzzy-monkey playback ([\w./-]+)/g)].map(([, path]) => path);

/** Its fourth life complains. */
const COUNTER = `const fs = require("node:fs"), file = process.argv[2] + "/lives";
  fs.appendFileSync(file, ".");
  console.log(fs.readFileSync(__dirname + "/word", "utf8"));
  process.on("SIGTERM", () => process.exit(0));
  if (fs.statSync(file).size === 4) console.log("ERROR: fourth life");
  console.log("ready");
  // Its capture grows while it is being taken.
  setInterval(Math.random, 1);`;

const BOUNCE = `import { defineTest } from "fuzzy-monkey";
  export default defineTest({ name: "bounce", summary: "Restart the one node.", async run({ pick, log, signals }) {
    const node = await pick("node", "up");
    await node.stop();
    await log.expect(signals.ready(node), () => node.start());
  } });`;

function counterSystem(start, more = {}) {
  const system = {
    name: "counter",
    nodes: 1,
    quorum: "none",
    start,
    signals: { ready: "^ready" },
    quiet: "20ms",
    timeout: "60s",
    ...more,
  };
  return scratch({
    "monkey.yaml": JSON.stringify(system),
    "app.cjs": COUNTER,
    word: "hello",
    "tests-bank/bounce.ts": BOUNCE,
  });
}

const HUNT = [
  "run",
  "--sequence",
  "bounce",
  "--until-fail",
  "--iterations",
  "5",
  "--capture",
  "--out",
  "run",
];

async function keepsTheLastTwoLives(cwd, flags = []) {
  const run = await monkey(1, [...HUNT, ...flags], { cwd });
  const kept = ["life-3", "life-4"].map((life) => `run/evidence/0003-bounce/n1/${life}.capture`);
  assert.deepEqual(
    capturesIn(join(cwd, "run")).map((path) => relative(cwd, path)),
    kept,
  );
  for (const report of [run.stdout, run.file("report.html"), run.file("summary.md")])
    assert.deepEqual(commandsIn(report), kept);
  assert.equal(statSync(join(cwd, kept[1])).mode & 0o777, 0o600);
  assert.match((await command(0, ["playback", kept[1]], cwd)).stdout, /^hello\nERROR: fourth life\n/);
  return run;
}

describe("run --capture", async () => {
  it("keeps the lives that a failure touched, holds no older ones, and gives their commands", async () => {
    const evidence = { commands: { held: "ls {dir}.spare/captures; node -p 6*7" } };
    const run = await keepsTheLastTwoLives(counterSystem("node {here}/app.cjs {dir}", { evidence }));
    assert.equal(run.file("evidence/0003-bounce/n1/held.txt"), "life-3.capture\nlife-4.capture\n42\n");
  });

  it("does the same in Docker", await needsDocker(), async () => {
    // The image's own Node is too old.
    const cwd = counterSystem("{here}/node {here}/app.cjs {dir}", { image: "fuzzy-monkey/demo" });
    copyFileSync(process.execPath, join(cwd, "node"));
    await keepsTheLastTwoLives(cwd, ["--backend", "docker"]);
  });

  it("names what it cannot capture, and keeps nothing of a run that passes", async () => {
    const cwd = counterSystem(`node -e 'child_process.execSync("true")' && node {here}/app.cjs {dir}`);
    const run = await monkey(
      0,
      ["run", "--sequence", "bounce", "--iterations", "1", "--capture", "--out", "run"],
      { cwd },
    );
    assert.equal(run.output.match(/n1: cannot capture a child process/g).length, 1);
    assert.ok(!existsSync(join(cwd, "run/evidence")));
  });

  it("says of a node that is not Node.js that it has no capture", async () => {
    const run = await monkey(1, HUNT, { cwd: counterSystem("echo ERROR: no; echo ready; exec sleep 1000") });
    assert.deepEqual(commandsIn(run.stdout), []);
    assert.match(run.file("evidence/0000-boot/failure.json"), /no Node.js process of this node was captured/);
  });

  it(
    "brings back demo's one-in-three failure, until its cause is taken out",
    await needsNamespaces(),
    async () => {
      // The bug strikes by the node's own chance, so the hunt has no limit.
      const { cwd, stdout } = await monkey(1, DEMO_HUNT);
      assert.ok(stdout.includes(COMPLAINT), stdout);
      await command(0, ["playback", "run", "--out", "copies"], cwd);
      for (const path of capturesIn(join(cwd, "run")))
        assert.ok(readFileSync(path).equals(readFileSync(path.replace("/run/", "/copies/"))), path);
      const life = captureIn(scratch({ "app.capture": readFileSync(join(cwd, commandsIn(stdout).at(-1))) }));
      assert.ok((await life.play(0)).stderr.startsWith(COMPLAINT));

      const fixed = scratch();
      cpSync(packageFile("systems/demo/dist"), fixed, { recursive: true });
      const traps = join(fixed, "traps.mjs");
      writeFileSync(traps, readFileSync(traps, "utf8").replace("console.error(complaint)", "{}"));
      const { stderr } = await life.play(1, "--program", join(fixed, "main.mjs"));
      assert.match(
        stderr,
        new RegExp(`^app.capture:${life.lineOf(COMPLAINT)}: .*\n +expected +> stderr.write\\("${COMPLAINT}`),
      );
    },
  );
});
