import assert from "node:assert/strict";
import { test } from "node:test";
import { carryingOver } from "../../src/run/workload/history-findings.js";
import { monkey } from "../support/monkey.js";
import { IDLE, onRestart, runOwnTest, runTests, testFile, toy } from "../support/toy.js";

/** One node, whose sets are files. */
function store(again, keys = {}, workload = {}) {
  const commands = {
    add: "[ ! -e read-only ] || exit 75; echo {value} >>{key}",
    read: "cat {key} 2>/dev/null; :",
  };
  return {
    ...{ nodes: 1, quorum: "none", start: onRestart(again), timeout: { default: "20s", audit: "2s" } },
    workloads: [{ name: "files", type: "set", commands, rate: 2000, clients: 4, ...workload }],
    ...keys,
  };
}

// Keys are numbered, and three are in use at a time.
const FILL = testFile('await n.exec("until [ -e monkey-*-9 ]; do sleep 0.1; done", { timeout: "2m" });');
const anomaliesOf = (run) => run.summary.failures.map(({ test, anomaly }) => `${test} ${anomaly}`);

test("a key that was retired in an earlier test is read again", async () => {
  const forgetful = "rm monkey-*-[123]";
  assert.deepEqual(anomaliesOf(await runTests(1, "mine,restart", store(forgetful), FILL)), [
    "restart lost-write",
  ]);
  await runTests(0, "mine,restart", store(":"), FILL);
  await runTests(0, "mine,restart", store(forgetful, {}, { reread: false }), FILL);
});

test("a cluster that is down at the end of a run is started for a last reading", async () => {
  assert.deepEqual(anomaliesOf(await runTests(1, "mine,stop-all", store("rm monkey-*-[123]"), FILL)), [
    "(shutdown) lost-write",
  ]);
  await runTests(0, "stop-all", store(":"));
});

test("after a known loss, writes that may only be late are not waited for if their loss would be known too", async () => {
  const workloads = [
    ["prefix", "prefix-{key}"],
    ["eventual", "{key}"],
  ].map(([consistency, file]) => ({
    ...{ name: consistency, type: "set", consistency, rate: 2000, clients: 4 },
    commands: { add: `echo {value} >>${file}`, read: `cat ${file} 2>/dev/null; :` },
  }));
  const fill = testFile(
    'await n.exec("until [ -e monkey-*-9 -a -e prefix-*-9 ]; do sleep 0.1; done", { timeout: "2m" });',
  );
  const known = [{ anomaly: "lost-write", reason: "r" }];
  const keys = store("sed -i 1d prefix-*; rm monkey-*", { workloads, known, timeout: "1m" });
  const { findings } = (await runTests(0, "mine,restart", keys, fill)).iterations[1];
  assert.deepEqual(
    findings.map((finding) => finding.known),
    ["r"],
  );
});

test("a known anomaly hides no loss in its own workload, and a later read takes none back", async () => {
  const known = [{ anomaly: "duplicated-element", reason: "r" }];
  const losing = store("sed -i '1p;2d' monkey-*", { known });
  assert.deepEqual(anomaliesOf(await runTests(1, "mine,restart", losing, FILL)), ["restart lost-write"]);
  const violations = [{ anomaly: "duplicated-element" }, { anomaly: "lost-write", mayHeal: true }];
  const later = carryingOver({ verdict: "invalid", violations }, { verdict: "valid" });
  assert.deepEqual(later, { verdict: "invalid", violations: [violations[0]] });
});

test("a known exit at the start for the last reading does not hide what that would have found", async () => {
  const keys = store("[ -e again ] || { touch again; rm monkey-*; exit 7; }", {
    known: [{ pattern: "exited unasked", reason: "r" }],
  });
  assert.deepEqual(anomaliesOf(await runTests(1, "mine,stop-all", keys, FILL)), ["(recovery) lost-write"]);
});

test("a known failure of the last reading does not hide one of the shutdown", async () => {
  const start = onRestart(
    'rm monkey-*-[123]; trap "echo ERROR: at the end; exit" TERM',
    "while :; do sleep 0.05; done",
  );
  const keys = store(":", { start, known: [{ anomaly: "lost-write", reason: "r" }] });
  const { failures } = (await runTests(1, "mine,stop-all", keys, FILL)).summary;
  assert.match(failures[0].message, /ERROR: at the end/);
});

test("a cluster with quorum that stops serving is the anomaly unavailable, which known can name", async () => {
  assert.deepEqual(anomaliesOf(await runTests(1, "restart", store("touch read-only"))), [
    "restart unavailable",
  ]);
  const knowing = (anomaly) => store("touch read-only", { known: [{ anomaly, reason: "later" }] });
  assert.equal((await runTests(0, "restart,stop-all", knowing("unavailable"))).summary.known, 2);
  await runTests(1, "restart,stop-all", knowing("lost-write"));
});

test("a cluster must serve while a minority is away too", async () => {
  const keys = { nodes: 3, quorum: "majority", start: `echo ready; ${IDLE}` };
  const commands = {
    add: "[ ! -e {here}/away ] || exit 75; echo {value} >>{here}/{key}",
    read: "cat {here}/{key} 2>/dev/null; :",
  };
  const body = (
    name,
  ) => `const fs = await import("node:fs"); fs.writeFileSync("${name}", ""); await n.kill(); await checkpoint();
    fs.rmSync("${name}"); await n.start();`;
  const run = (status, name) =>
    runOwnTest(status, body(name), { keys: store(":", keys, { commands, rate: 100, clients: 1 }) });
  assert.deepEqual(anomaliesOf(await run(1, "away")), ["mine unavailable"]);
  await run(0, "other");
});

test("every workload of a description runs, unless it or the user chooses", async () => {
  const wrong = {
    name: "wrong",
    type: "register",
    commands: { read: "echo 424242 # {key}", write: ": {key} {value}" },
  };
  const keys = store(":");
  const both = { ...keys, workloads: [...keys.workloads, wrong] };
  const failed = await runTests(1, "restart", both);
  assert.equal(failed.summary.failures[0].anomaly, "invented-value");
  await monkey(1, ["check-history", "logs/latest/history.jsonl", "--model", "register"], { cwd: failed.cwd });
  assert.match(
    (await runTests(0, "restart", { ...both, workload: "files" })).stdout,
    /not checked: the workload wrong/,
  );
  await monkey(0, ["run", "--once", "--only", "restart", "--set", "workload=none"], { cwd: toy(both) });
});
