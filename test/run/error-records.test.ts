import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "yaml";
import { needsNamespaces } from "../support/available.js";
import { kindsOf } from "../support/monkey.js";
import { IDLE, obeying, onRestart, runOwnTest, runTests } from "../support/toy.js";

const namespaces = await needsNamespaces();

test("a user's patterns add to the defaults, which only defaultOhDarn switches off", async () => {
  const keys = { ohDarn: ["uh-oh"], start: onRestart("echo 'panic: out of range'") };
  assert.deepEqual(kindsOf(await runTests(1, "restart", keys)), ["oh-darn"]);
  const run = await runTests(0, "restart", { ...keys, defaultOhDarn: false });
  assert.match(run.stdout, /not checked: errors and crash reports in the log \(take out defaultOhDarn/);
});

test("a record is one finding, shown whole", async () => {
  const trace = String.raw`printf 'ERROR cannot write\njava.io.IOException: full\n\tat Store.put(Store.java:1)\n'`;
  const [{ findings }] = (await runTests(1, "restart", { start: onRestart(trace) })).iterations;
  assert.deepEqual(
    findings.map(({ signature }) => signature),
    ["oh-darn: ERROR cannot write java.io.IOException: full"],
  );
  assert.equal(findings[0].details.filter((line) => line.startsWith(">")).length, 3);
});

test("the ignore entry that a run offers excuses that kind of line, during those faults, and nothing else", async () => {
  const away = `echo "$(date +%T) ERROR can't reach peer 10.0.0.$$ (attempt 1)"`;
  const failed = await runTests(1, "restart", { start: onRestart(away) });
  const { ignore } = parse(/^ignore:\n(?: .*\n)+/m.exec(failed.stdout)[0]);
  assert.deepEqual(
    ignore.map(({ during }) => during),
    [["stop"]],
  );
  assert.ok(failed.file("summary.md").includes("during: [stop]"));
  await runTests(0, "restart", { start: onRestart(away), ignore });
  await runTests(1, "kill", { start: onRestart(away), ignore });
  await runTests(1, "restart", { start: onRestart(`${away}; echo "ERROR can't read the journal"`), ignore });
  assert.doesNotMatch(
    (await runTests(1, "restart", { start: onRestart("echo 'panic: no'") })).stdout,
    /^ignore:/m,
  );
});

test("an ignore entry can be limited to the boot", async () => {
  const ignore = [{ pattern: "no peers yet", during: "boot" }];
  await runTests(0, "restart", {
    ignore,
    start: `[ -e started ] || echo ERROR no peers yet; ${onRestart(":")}`,
  });
  await runTests(1, "restart", { ignore, start: onRestart("echo ERROR no peers yet") });
});

test("what a local node writes to /dev/log is read, with its severity", namespaces, async () => {
  const logging = (priority) => ({
    start: onRestart(`logger -t db -p daemon.${priority} the journal is corrupt`),
  });
  assert.match(
    (await runTests(1, "restart", logging("err"))).summary.failures[0].message,
    /<err> db: the journal is corrupt$/,
  );
  assert.match(
    (await runTests(0, "restart", logging("notice"))).file("cluster.log"),
    /<notice> db: the journal/,
  );
});

test("a line that the C library would hold back is read before its node is killed", async () => {
  const printing = (line) => ({ start: `{ echo ready; echo ${line}; exec sleep 1000; } | sed s/x/x/` });
  assert.deepEqual(kindsOf(await runTests(1, "kill", printing("ERROR held back"))).slice(0, 1), ["oh-darn"]);
  await runTests(0, "kill", printing("INFO held back"));
});

test("a last line with no newline is judged, even on a cluster that is kept or given up", async () => {
  const keys = { known: [{ pattern: "gave up", reason: "later" }] };
  const saying = (text) => `await tell(n, "printf '${text}'"); fail("gave up");`;
  await obeying(1, saying("ERROR at the very end"), { keys });
  assert.deepEqual(kindsOf(await obeying(3, saying("INFO at the very end"), { keys })), []);
});

test("a line past the size limit ends the run with no verdict, unless it is ignored", async () => {
  const start = onRestart("printf dump; head -c 1100000 /dev/zero | tr '\\0' x; echo");
  assert.match((await runTests(3, "restart", { start })).stdout, /logged a line of more than 1 MiB/);
  await runTests(0, "restart", { start, ignore: ["^dump"] });
});

test("a logFiles entry that never had a file ends the run with no verdict, and a glob finds new files", async () => {
  const start = onRestart("mkdir -p logs/a; echo $LEVEL late >logs/a/part-2.log", `touch quiet.log; ${IDLE}`);
  assert.match(
    (await runTests(3, "restart", { start, logFiles: ["typo.log"] })).stdout,
    /no node ever had a file for .* typo\.log/,
  );
  const logFiles = ["quiet.log", "logs/**/part-*.log"];
  assert.match(
    (await runTests(1, "restart", { start, logFiles, env: { LEVEL: "ERROR" } })).stdout,
    /part-2\.log: ERROR late/,
  );
  await runTests(0, "restart", { start, logFiles, env: { LEVEL: "INFO" } });
});

/** Writes 2,000 lines at once, and calls `rotate` after each hundred. */
function rotating(status, rotate) {
  const burst = `const fs = require("fs"); for (let part = 1; part <= 20; part++) { for (let at = 0; at < 100; at++) fs.appendFileSync("app.log", "entry " + part + "." + at + "\\n"); ${rotate} }`;
  const keys = { nodes: 1, quorum: "none", logFiles: ["app.log"], start: `echo ready >>app.log; ${IDLE}` };
  return runOwnTest(status, `await n.exec(["node", "-e", ${JSON.stringify(burst)}]);`, { keys });
}

test("a file that rotates many times between two looks is read whole, each line once", async () => {
  for (const rotate of [
    'fs.renameSync("app.log", "app.log." + part)',
    'fs.copyFileSync("app.log", "app-" + part + ".log"); fs.truncateSync("app.log")',
  ]) {
    const lines = (await rotating(0, rotate)).file("cluster.log").match(/entry \S+/g);
    assert.deepEqual([lines.length, new Set(lines).size], [2000, 2000], rotate);
  }
});

test("a rotation that destroys unread lines ends the run with no verdict", async () => {
  assert.match(
    (await rotating(3, 'fs.renameSync("app.log", "gone"); fs.rmSync("gone")')).stdout,
    /rotated faster than it could be read/,
  );
  assert.match((await rotating(3, 'fs.truncateSync("app.log")')).stdout, /was emptied while its node ran/);
});
