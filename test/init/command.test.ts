import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { packageFile } from "../../src/base/package-files.js";
import { endsWith, monkey, startMonkey, storyOf, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

const SERVER = 'require("node:net").createServer((c) => c.on("error", () => {})).listen(process.argv[2]);';

for (const [file, example] of [
  ["monkey.yaml", "kill-then-restart"],
  ["monkey.config.ts", "kill-twice"],
])
  test(`the ${file} of a command runs, with its example test and audit`, async () => {
    const cwd = scratch({ "my server.cjs": SERVER });
    await monkey(0, ["init", file, "--", process.execPath, "my server.cjs", "{port.client}"], { cwd });
    assert.match(
      readFileSync(join(cwd, file), "utf8"),
      /'\{here\}\/my server\.cjs' \{port\.client\}[\s\S]*folder is writable/,
    );
    const run = await monkey(0, ["run", "--only", example, "--once"], { cwd });
    assert.deepEqual(storyOf(run), ["boot pass", `${example} pass`, "shutdown pass"]);
  });

test("a description names the schema", async () => {
  const { cwd } = await monkey(0, ["init", "deep/er/", "--nodes", "2", "--", "sleep 9 && true"]);
  const [first, ...rest] = readFileSync(join(cwd, "deep/er/monkey.yaml"), "utf8").split("\n");
  assert.equal(first, `# yaml-language-server: $schema=${packageFile("dist/monkey.schema.json")}`);
  assert.ok(rest.includes("start: sleep 9 && true") && rest.some((line) => line.startsWith("quorum: none")));
});

test("bad usage writes nothing, and nothing is overwritten", async () => {
  const files = { "mine.yaml": "start: x", "mine.learnt.yaml": "kept" };
  const cwd = scratch(files);
  for (const [args, message] of [
    [[], /say how a node starts/],
    [["mine.yaml", "--", "x"], /mine\.yaml exists/],
    [["mine.yaml", "--learn"], /mine\.learnt\.yaml exists/],
    [["./server"], /Put -- before a command/],
    [["compose.yaml"], /write --compose compose\.yaml/],
    [["--compose", "none.yaml"], /Compose/],
    [["--compose", "mine.yaml", "--", "x"], /takes no command/],
    [["--list", "a", "--", "x"], /NAME=TEMPLATE/],
    [["--", "x", "{routes}"], /\{routes\}, which is not a placeholder[\s\S]*--list/],
  ])
    assert.match((await monkey(2, ["init", ...args], { cwd })).stderr, message);
  assert.deepEqual(
    Object.fromEntries(readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name), "utf8")])),
    files,
  );
});

test("learning that fails shows the cause and keeps its log, and so does one that is interrupted", async () => {
  const server = "echo 'ERROR: cannot run as root'; seq 100; exit 9";
  const failed = await monkey(3, ["init", "--learn", "--", server]);
  assert.match(
    failed.stderr,
    /cannot learn, as n\d exited unasked.*n\d 100\n.*first error:\n.* cannot run as root\n.*needs user: NAME/s,
  );
  const [, log] = /The whole log is in (\S+)\.$/m.exec(failed.stderr);
  assert.match(readFileSync(resolve(failed.cwd, log), "utf8"), /n\d 50\n/);
  const run = startMonkey(["init", "--learn", "--", "sleep", "1000"]);
  await until(() => run.stdout.includes("learning: boot"), "boot");
  run.child.kill("SIGINT");
  await endsWith(130, run);
  assert.deepEqual([readdirSync(failed.cwd), readdirSync(run.cwd)], [["logs"], ["logs"]]);
});
