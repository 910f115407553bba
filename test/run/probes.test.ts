// The longer forms of probes, and what a failure quotes of their answers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runOwnTest, runTests } from "../support/toy.js";

const HOLDER = `trap 'rm -f held; exit' TERM; [ {node} != n1 ] || touch held; echo ready; sleep 1000 & wait`;
const handOver = (fault) =>
  `await n.${fault}(); await cluster.all[1].exec("touch held"); await checkpoint();`;
const holding = (whenDown) => ({
  keys: { start: HOLDER, probes: { owner: { run: "test -e held", whenDown } } },
});

test("an audit finds what a killed process left on its machine, but only if it is told to look", async () => {
  const run = await runOwnTest(1, handOver("kill"), holding(true));
  assert.match(run.stdout, /it holds on n2, n1, though the process of n1 is dead/);
  await runOwnTest(0, handOver("stop"), holding(true));
  await runOwnTest(0, handOver("crash"), holding(true));
  await runOwnTest(0, handOver("kill"), holding(false));
});

test("a dead node is not the one owner that there must be", async () => {
  const { keys } = holding(true);
  const run = await runOwnTest(1, "await n.kill();", { keys: { ...keys, timeout: { audit: "500ms" } } });
  assert.match(run.stdout, /holds on none of n2, n3/);
});

test("a probe is asked no more often than its interval", async () => {
  const stamp = (name) => `[ {node} != n1 ] || date +%s%3N >>{here}/${name}; test {node} = n1`;
  const keys = {
    signals: { leader: { run: stamp("signal"), interval: "1s" } },
    probes: { owner: { run: stamp("probe"), interval: "400ms" } },
  };
  const began = Date.now();
  const { cwd } = await runOwnTest(0, 'await delay("d", "2s", "2s");', { keys });
  const ms = Date.now() - began;
  for (const [name, intervalMs] of [
    ["signal", 1000],
    ["probe", 400],
  ]) {
    const { length } = readFileSync(join(cwd, name), "utf8").trim().split("\n");
    assert.ok(length >= 2 && length <= ms / intervalMs + 1, `${name}: ${length} in ${ms} ms`);
  }
});

test("a failure's message has what the probe or the audit printed", async () => {
  const timeout = { audit: "300ms", settle: "300ms", boot: "2s" };
  const later = (command, sound) => `if [ -e broken ]; then ${command}; else ${sound}; fi`;
  for (const [keys, message] of [
    [
      { probes: { members: later("(echo access denied >&2) | cat", "echo n1 n2 n3") } },
      /n1 takes it to be gone: its members probe gave nothing \(access denied\)/,
    ],
    [
      { probes: { settled: later("echo 3 behind; false", "true") } },
      /settled probe does not hold \(n1: "3 behind"\)/,
    ],
    [
      { audits: [{ name: "a", run: later("echo no space >&2; false", "true"), expect: "all" }] },
      /n1 answered no \(n1: no space\)/,
    ],
    [
      { probes: { data: { run: later("echo at 1 sum=7", "echo at {index} sum=5"), pattern: "sum=(\\d)" } } },
      /2 different ones \(n1: "7"; n2: "5"/,
    ],
  ]) {
    const run = await runOwnTest(1, 'await n.exec("touch broken");', { keys: { ...keys, timeout } });
    assert.match(run.summary.failures[0].message, message);
  }
});

test("a manager may restart the daemon that it has detached, but must not leave it dead", async () => {
  const listen = (title, more = "") =>
    `${process.execPath} -e 'process.title = "${title}"; net.createServer().listen(0, () => { ${more} })'`;
  const daemon = `(${listen("daemon", 'fs.writeFileSync("pid", String(process.pid))')} >/dev/null 2>&1 &); until [ -s pid ]; do sleep 0.02; done`;
  const keys = {
    start: `${daemon}; exec ${listen("manager", 'console.log("ready")')}`,
    timeout: { audit: "1s" },
  };
  const body = (then) =>
    `await checkpoint(); await n.exec(${JSON.stringify(`kill $(cat pid); rm pid; ${then}`)});`;
  await runOwnTest(0, body(daemon), { keys });
  assert.match((await runOwnTest(1, body(":"), { keys })).stdout, /the server of n1 has exited/);
});

test("the bank finds what a killed owner leaves behind, in a system with no leader", async () => {
  const keysFor = (cleanUp) => ({
    nodes: 2,
    quorum: "none",
    start: `rm -f held; echo ready; exec 9>{here}/lock; flock 9; touch held; exec sleep 1000`,
    files: { "/etc/monkey-test.conf": { text: "held" } },
    probes: {
      owner: { run: `grep -q held /etc/monkey-test.conf && test -e held && ${cleanUp}`, whenDown: true },
    },
    timeout: { audit: "2s" },
  });
  assert.match(
    (await runTests(1, "kill-one-by-one", keysFor("true"))).stdout,
    /though the process of n\d is dead/,
  );
  await runTests(0, "kill-one-by-one", keysFor("pgrep -f '^sleep 1000' >/dev/null"));
});

test("a long interval neither hides a second owner nor outlasts the time limit", async () => {
  const keys = {
    probes: { owner: { run: "test {node} = n1 || test -e rival", interval: "1h" } },
    timeout: { audit: "1s" },
  };
  await runOwnTest(0, "", { keys });
  const run = await runOwnTest(1, 'await cluster.all[1].exec("touch rival");', { keys });
  assert.match(run.stdout, /holds on n1, n2/);
});

test("bodies that differ only after their first megabyte are told apart", async () => {
  const keysFor = (end) => ({
    nodes: 2,
    start: `exec ${process.execPath} -e 'http.createServer((_, out) => out.end("x".repeat(2e6) + "${end}")).listen({port}, () => console.log("ready"))'`,
    probes: { data: { http: "/" } },
    timeout: { audit: "2s" },
  });
  await runOwnTest(0, "", { keys: keysFor("same") });
  assert.match((await runOwnTest(1, "", { keys: keysFor("{node}") })).stdout, /gave 2 different ones/);
});

test("a cluster that said it was settled before it had a leader is asked again", async () => {
  const election = "touch vacant; (sleep 1; touch busy; rm vacant; sleep 1; rm busy) >/dev/null 2>&1 &";
  const keys = { probes: { leader: "test {node} = n1 && test ! -e vacant", settled: "test ! -e busy" } };
  const body = `await (await cluster.all[1].pause()).undo(); await n.exec("${election}"); await checkpoint();
    if ((await n.exec("test -e busy")).status === 0) fail("still busy");`;
  await runOwnTest(0, body, { keys });
});
