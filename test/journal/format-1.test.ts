// What the release ec393b6 stored must open, whole. That commit wrote all the stored files in the fixture.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { stringify } from "yaml";
import { packageFile } from "../../src/base/package-files.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

function stored(within = "") {
  const root = scratch();
  cpSync(packageFile("test/fixtures/format-1"), root, { recursive: true });
  const cwd = join(root, within);
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  return { cwd, read, summary: () => JSON.parse(read("run/summary.json")) };
}

test("report and explain read a run folder, with each of its failures", async () => {
  const { cwd, read, summary } = stored();
  const before = summary();
  await monkey(0, ["report", "run"], { cwd });
  assert.deepEqual(summary(), before);
  assert.equal(before.distinct.length, 6);
  for (const words of ["lease 7 is gone", "exited unasked, with status 3", "expected at most one"])
    for (const file of ["report.html", "junit.xml", "summary.md"])
      assert.ok(read(`run/${file}`).includes(words), `${words} in ${file}`);
  assert.match((await monkey(0, ["explain", "run"], { cwd })).stdout, /lease \* is gone/);
});

test("replay plays its tests on the same nodes", async () => {
  const { cwd, read } = stored();
  const story = ({ test, targets, verdict }) => [test, targets, verdict];
  const recorded = read("run/journal.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const replay = await monkey(1, ["replay", "run", "--to", "3"], { cwd });
  assert.deepEqual(
    replay.iterations.map(story),
    recorded
      .filter(({ type }) => type === "iteration")
      .slice(0, 3)
      .map(story),
  );
});

test("run --resume carries it on, and counts a failure that comes again with the stored one", async () => {
  const { cwd, summary } = stored();
  await monkey(1, ["run", "--resume", "run", "--iterations", "9"], { cwd });
  const { iterations, passed, distinct } = summary();
  assert.deepEqual([iterations, passed, distinct.length, distinct[0].count], [9, 2, 6, 2]);
});

test("each of its signatures still matches as a known entry", async () => {
  const { cwd, read, summary } = stored();
  const known = summary().distinct.map(({ signature }) => ({ signature, reason: "stored" }));
  writeFileSync(join(cwd, "monkey.yaml"), read("monkey.yaml") + stringify({ known }));
  const sequence = "sound,shout,quit,silent,swapped,differ,rivals";
  const run = await monkey(0, ["run", "--sequence", sequence, "--iterations", "7"], { cwd });
  assert.deepEqual([run.summary.known, run.summary.failed], [6, 0]);
});

test("a history is judged as it was, and its failure has the same signature", async () => {
  const { cwd, summary } = stored("store");
  const checked = await monkey(1, ["check-history", "run/history.jsonl", "--model", "set"], { cwd });
  assert.match(checked.stdout, /acknowledged writes were lost/);
  const run = await monkey(1, ["run", "--sequence", "restart", "--until-fail"], { cwd });
  assert.equal(run.summary.distinct[0].signature, summary().distinct[0].signature);
});

test("a capture plays back", async () => {
  const { cwd, read } = stored();
  const played = await monkey(
    0,
    ["playback", "dice.capture", "--node", process.execPath, "--program", "dice.cjs"],
    { cwd },
  );
  assert.ok(played.stdout.includes(read("dice.out")));
});

test("a golden recording passes the server that made it, and fails another", async () => {
  const { cwd, read } = stored();
  cpSync(packageFile("test/golden/server.mjs"), join(cwd, "server.mjs"));
  await monkey(0, ["golden", "golden.yaml", "--recorded"], { cwd });
  writeFileSync(join(cwd, "golden.yaml"), read("golden.yaml").replace(/^candidate: .*/m, "$& word=other"));
  await monkey(1, ["golden", "golden.yaml", "--recorded"], { cwd });
});

test("feedback reports and field findings are read", async () => {
  const { cwd } = stored();
  assert.match((await monkey(0, ["explain", "reports"], { cwd })).stdout, /2 failing runs and 2 passing/);
  assert.match((await monkey(1, ["field", "status", "--out", "field"], { cwd })).stdout, /finding/);
});
