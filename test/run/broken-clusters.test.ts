import assert from "node:assert/strict";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { kindsOf } from "../support/monkey.js";
import { IDLE, obeying, onRestart, runOwnTest, runTests, testFile } from "../support/toy.js";

const messageOf = (run) => run.summary.failures[0].message;
const BRIEF = { default: "20s", detect: "1s", audit: "1s" };

test("a node that is logged as lost after its restart must be logged as back", async () => {
  const keys = {
    signals: { peerLost: "lost {peer}", peerUp: { pattern: "met {peer}", onlyAfterLoss: true } },
    timeout: BRIEF,
    hold: "1s",
  };
  // The loss is logged only after the log has been quiet for a while.
  const restart = (then) => `await n.stop(); await log.expect(signals.ready(n), () => n.start());
    await tell(cluster.all[1], "(sleep 0.3; echo lost n1; ${then}) &");`;
  assert.match(
    messageOf(await obeying(1, restart(":"), { keys })),
    /^peerUp \/met n1\/ from n2 did not come/,
  );
  await obeying(0, restart("sleep 0.2; echo met n1"), { keys });
});

test("where nodes greet their peers at the boot, a restarted one that does not fails", async () => {
  const greet = "for peer in n1 n2 n3; do echo met $peer; done";
  const keys = (deaf) => ({
    start: `if [ ! -e started ] || [ {node} != ${deaf} ]; then ${greet}; fi; ${onRestart(":")}`,
    signals: { peerUp: "met {peer}" },
    timeout: BRIEF,
  });
  const body =
    "for (const one of cluster.all) { await one.kill(); await log.expect(signals.ready(one), () => one.start()); await checkpoint(); }";
  assert.match(messageOf(await runOwnTest(1, body, { keys: keys("n1") })), /^peerUp .* from n1/);
  await runOwnTest(0, body, { keys: keys("none") });
});

test("a leader that has gone must be followed by another", async () => {
  const keys = (again) => ({
    start: `[ -e started ] || [ {node} != n1 ] || echo I lead; ${onRestart(again)}`,
    signals: { leader: "I lead" },
    timeout: BRIEF,
  });
  const body = "await n.kill(); await log.expect(signals.ready(n), () => n.start());";
  assert.match(messageOf(await runOwnTest(1, body, { keys: keys(":") })), /^leader .* did not come/);
  await runOwnTest(0, body, { keys: keys("echo I lead") });
});

test("a test of the leader strikes the node that leads now, and not the one that led at the last checkpoint", async () => {
  const keys = {
    start: `[ {node} != n1 ] || touch leads; echo ready; ${IDLE}`,
    probes: { leader: "test -e leads" },
  };
  const body = `await n.exec("rm leads"); await cluster.all[2].exec("touch leads"); await pick("victim", "leader");`;
  assert.deepEqual((await runOwnTest(0, body, { keys })).iterations[0].targets, ["n3"]);
});

test("an error status on a graceful stop fails, and 0 and 143 do not", async () => {
  const stopping = (status) => ({
    start: `exec sh -c 'trap "exit ${status}" TERM; echo ready; sleep 1000 & wait'`,
  });
  assert.match(messageOf(await runTests(1, "stop", stopping(1))), /failed to stop cleanly, with status 1$/);
  for (const status of [0, 143]) await runTests(0, "stop", stopping(status));
  await runTests(0, "stop", { ...stopping(1), stopStatuses: [1] });
});

const SERVER = `node -e 'require("net").createServer().listen({port}, "{ip}", () => console.log("ready")); setInterval(() => require("fs").existsSync("die") && process.exit(), 20)'`;

test("a server that dies behind a wrapper that lives on fails the test", async () => {
  const kill = 'await n.exec("touch die; sleep 0.5; rm die");';
  for (const start of [
    `${SERVER}; sleep 1000`,
    `${SERVER} & ${IDLE}`,
    `while :; do ${SERVER}; done`,
    `node -e 'require("net").createServer().listen(9100)' & ${SERVER}; wait`,
  ]) {
    const keys = { start, timeout: BRIEF };
    assert.match(
      messageOf(await runOwnTest(1, kill, { keys })),
      /"server-alive" does not hold: node on n1 has exited/,
      start,
    );
    await runTests(0, "kill", { start });
  }
});

test("a worker that crashes fails the test, even if its parent says nothing", async () => {
  const worker = (signal) => ({
    start: onRestart(`{ ulimit -c 0; sleep 0.1; exec sh -c 'kill -${signal} $$'; } & :`),
    quiet: "500ms",
  });
  const failed = await runTests(1, "restart", worker("SEGV"));
  assert.match(messageOf(failed), /has died with status 139 \(SIGSEGV\)/);
  await runTests(0, "restart", worker("TERM"));
});

test(
  "a core is found where a node's process works, though its parent has reaped it in silence",
  await needsNamespaces(),
  async () => {
    const crash = (signal) =>
      `require("child_process").spawnSync("sh", ["-c", "kill -${signal} $$"]); console.log("ready"); setInterval(() => {}, 1000)`;
    const start = (signal) =>
      `mkdir -p /tmp/work-{node}; [ ! -e started ] || { cd /tmp/work-{node}; exec node -e '${crash(signal)}'; }; ${onRestart(":")}`;
    assert.match(
      messageOf(await runTests(1, "restart", { start: start("ABRT") })),
      /has left \/tmp\/work-n\d\/core/,
    );
    await runTests(0, "restart", { start: start("TERM") });
  },
);

/** n1 wakes from a pause, and leads beside n2 for so many seconds. */
function overlapping(status, seconds, keys) {
  const start = `[ {node} != n1 ] || { touch leads; (until [ -e {here}/deposed ]; do sleep 0.02; done; sleep ${seconds}; rm leads) & }; echo ready; ${IDLE}`;
  const steps = `const pause = await n.pause(); await cluster.all[1].exec("touch leads " + JSON.stringify(process.cwd() + "/deposed")); await pause.undo();`;
  return runOwnTest(status, steps, { keys: { start, ...keys } });
}

test("two leaders just after a resume are tolerated for a second, or for what the description allows", async () => {
  const probes = { leader: "test -e leads" };
  assert.match(
    messageOf(await overlapping(1, 3, { probes })),
    /"never-two-leaders" does not hold: .* n1, n2$/,
  );
  const allowed = await overlapping(0, 1.5, { probes, overlap: "15s" });
  assert.match(allowed.stdout, /longest overlap of two leaders or owners: \d.*s, in test 1/);
  const audit = { name: "one", run: "test -e leads", expect: "exactly-one" };
  await overlapping(1, 3, { audits: [audit] });
  await overlapping(0, 1.5, { audits: [{ ...audit, when: "eventually" }] });
});

test("the answer of an always audit counts even if it comes after the test's end", async () => {
  const keys = (status) => ({
    audits: [
      {
        name: "slow",
        when: "always",
        expect: "none",
        run: `[ -e bad ] || exit 1; touch seen; sleep 1; exit ${status}`,
      },
    ],
  });
  const body = 'await n.exec("touch bad; until [ -e seen ]; do sleep 0.02; done; rm bad");';
  assert.match(messageOf(await runOwnTest(1, body, { keys: keys(0) })), /"slow" does not hold/);
  await runOwnTest(0, body, { keys: keys(1) });
});

test("a known failure does not keep the audits from running, in the last test or before it", async () => {
  const keys = {
    known: [{ pattern: '"first"', reason: "later" }],
    audits: ["first", "second"].map((name) => ({
      name,
      run: `test ! -e ${name}`,
      expect: "all",
      when: "always",
    })),
  };
  const files = testFile(`await n.exec("touch first"); await delay("x", "10s", "10s");`);
  const late = {
    audits: [keys.audits[0], { name: "second", run: "test ! -e first", expect: "all", timeout: "300ms" }],
  };
  for (const names of ["restart,mine", "mine,restart"]) {
    assert.match(messageOf(await runTests(1, names, { ...keys, ...late }, files)), /"second" does not hold/);
    assert.equal((await runTests(0, names, keys, files)).summary.known, 1);
  }
});

test("a test fails on what it saw, with fail or with an assertion, and any other error is the test's own", async () => {
  const asserting = (value) =>
    `(await import("node:assert")).default.equal((await n.exec("printf alive")).stdout, "${value}");`;
  const failed = await runOwnTest(1, asserting("revoked"));
  assert.deepEqual(kindsOf(failed), ["assertion"]);
  assert.match(failed.stdout, /assertion: 'alive' == 'revoked'\n\s+at .*mine\.ts:\d+/);
  await runOwnTest(0, asserting("alive"));
  assert.equal(
    messageOf(await runOwnTest(1, 'try { fail("the lease lives on", "on n1"); } catch {}')),
    "the lease lives on",
  );
  await runOwnTest(3, 'throw new TypeError("a slip");');
});

test("the signature of an exit tells it from one with another status or other last words", async () => {
  const exiting = (status, how, known) =>
    runTests(status, "stop-all,start-all,stop-all", { start: onRestart(how), known });
  const [{ signature }] = (await exiting(1, "echo no lock; exit 3")).summary.distinct;
  assert.equal(signature, "exit: * exited unasked, with status 3, after no lock");
  const known = [{ signature, reason: "later" }];
  await exiting(0, "echo no lock; exit 3", known);
  for (const how of ["echo no lock; exit 4", "echo bad magic; exit 3", "echo 'panic: no lock'; exit 3"])
    await exiting(1, how, known);
});
