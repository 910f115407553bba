import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { monkey, storyOf } from "../support/monkey.js";
import { testFile, toy } from "../support/toy.js";
import { trapCluster } from "./trap.js";

const played = (run) =>
  run.iterations.map(({ test, verdict, draws }) => [
    test,
    verdict,
    draws.filter(({ role }) => role !== "test"),
  ]);
const departures = (run) => run.journal.flatMap(({ type, text }) => (type === "departure" ? text : []));
const words = (text) => text.split(" ");

test("a replay repeats the tests, targets, delays and failures, and tells when the bug is gone", async () => {
  const cwd = trapCluster({ gaps: "20ms" });
  const record = await monkey(
    1,
    words("run --only tag:own --only restart --iterations 25 --seed a --out r"),
    { cwd },
  );
  const replay = await monkey(1, words("replay r --out again"), { cwd });
  assert.deepEqual([played(replay), departures(replay)], [played(record), []]);
  assert.match(
    replay.stdout,
    /no departure from the record[\s\S]*repeat with: fuzzy-monkey replay again --to \d+/,
  );
  const { iteration } = record.summary.failures[0];
  const fixed = await monkey(0, words(`replay r --to ${iteration} --set bug=off --out fixed`), { cwd });
  assert.deepEqual(departures(fixed), [`it passed, but the record's test ${iteration} failed`]);
  assert.match(fixed.file("report.html"), /departure from the record at test \d+: it passed/);
  assert.match(
    (await monkey(2, words("run --resume fixed"), { cwd })).stderr,
    /is a replay, which cannot be resumed/,
  );
});

test("a stretch begins with the nodes down that were, and a rebuild comes where it did", async () => {
  const cwd = toy({}, testFile("", "rebuildAfter: true,"));
  const record = await monkey(0, words("run --sequence stop,start,mine,restart --iterations 4 --out r"), {
    cwd,
  });
  const replay = await monkey(0, words("replay r --from 2 --out again"), { cwd });
  assert.deepEqual(played(replay), played(record).slice(1));
  assert.deepEqual(replay.iterations[0].prepared, [`stop ${record.iterations[0].targets}`]);
  assert.deepEqual(storyOf(replay).slice(2, 5), ["mine pass", "rebuild pass", "restart pass"]);
  for (const [flags, complaint] of [
    ["--from 5", /--from 5: the run in r ends with test 4/],
    ["--from 3 --to 2", /--from 3 comes after --to 2/],
    ["--to x", /--to must be a whole number/],
  ])
    assert.match((await monkey(2, words(`replay r ${flags}`), { cwd })).stderr, complaint);
  rmSync(join(cwd, "tests-bank"), { recursive: true });
  assert.match(
    (await monkey(2, words("replay r"), { cwd })).stderr,
    /cannot replay test 3, mine: the bank has no such test/,
  );
});

test("the leader is bound by role again, and keeps its part in later tests", async () => {
  const keys = {
    settings: { chief: "n1" },
    start: "echo ready; test {node} = {chief} && echo leads; exec sleep 1000",
    signals: { leader: "^leads" },
  };
  const files = {
    ...testFile('await pick("chief", "leader");'),
    ...testFile('await pick("victim");', "", "any"),
  };
  const cwd = toy(keys, files);
  const record = await monkey(
    0,
    words("run --sequence mine,any,any,any,any --iterations 10 --seed a --out r"),
    { cwd },
  );
  const replay = await monkey(0, words("replay r --set chief=n3 --out again"), { cwd });
  const swapped = { n1: "n3", n2: "n2", n3: "n1" };
  assert.deepEqual(
    replay.iterations.map(({ targets }) => targets[0]),
    record.iterations.map(({ targets }) => swapped[targets[0]]),
  );
  assert.deepEqual(departures(replay), ["chief: n3 leads, so n3 takes the place of the recorded n1"]);
});

test("a replay has the record's speeds and settings", await needsNamespaces(), async () => {
  const cwd = toy(
    { settings: { size: { values: [1, 2, 3, 4, 5, 6], draw: "boot" } } },
    testFile("", "rebuildAfter: true,"),
  );
  const conditions = (run) =>
    run.journal.flatMap(({ speeds, settings }) => (speeds ? { speeds, settings } : []));
  const record = await monkey(
    0,
    words("run --sequence mine --iterations 3 --speeds mixed --seed a --out r"),
    { cwd },
  );
  assert.deepEqual(
    conditions(await monkey(0, words("replay r --from 2 --out again"), { cwd })),
    conditions(record).slice(1),
  );
});

test("a guided run can be resumed, and replayed like any other", async () => {
  const cwd = trapCluster();
  await monkey(
    0,
    words(
      "run --strategy guided --seed g --set bug=off --only tag:own --only restart --iterations 8 --out r",
    ),
    { cwd },
  );
  const resumed = await monkey(0, words("run --resume r --iterations 16"), { cwd });
  const replay = await monkey(0, words("replay r --out again"), { cwd });
  assert.match(resumed.stdout, /, guided: 3 nodes/);
  assert.equal(replay.iterations.length, 16);
  assert.deepEqual(departures(replay), []);
  assert.match(
    (await monkey(2, words("run --strategy guided --once"), { cwd })).stderr,
    /cannot be used together/,
  );
  assert.match((await monkey(2, words("run --strategy guide"), { cwd })).stderr, /Did you mean "guided"/);
});

test("a failure at shutdown that does not come again is a departure", async () => {
  const start = "trap 'echo {last} words; exit' TERM; echo ready; sleep 1000 & wait";
  const cwd = toy({ nodes: 1, start, settings: { last: "ERROR:" } }, testFile(""));
  await monkey(1, words("run --sequence mine --iterations 1 --out r"), { cwd });
  assert.deepEqual(departures(await monkey(1, words("replay r --out same"), { cwd })), []);
  assert.match(
    departures(await monkey(0, words("replay r --set last=kind --out fixed"), { cwd }))[0],
    /did not recur: oh-darn/,
  );
});
