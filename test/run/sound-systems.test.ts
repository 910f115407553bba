import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { scratch } from "../support/scratch.js";
import { IDLE, onRestart, runOwnTest, runTests } from "../support/toy.js";

const namespaces = await needsNamespaces();

test(
  "a graceful stop signals the command's group first, and what has left it only afterwards",
  namespaces,
  async () => {
    const child = `setsid sh -c 'trap "test -e stopped && echo child stops || echo ERROR too early; exit" TERM; echo ready; sleep 1000 & wait' &`;
    const start = `${child} exec sh -c 'trap "sleep 0.3; touch stopped; exit 0" TERM; sleep 1000 & wait'`;
    assert.match((await runTests(0, "stop", { start })).file("cluster.log"), /child stops/);
  },
);

test("each node has temporary folders of its own, which outlast a restart", namespaces, async () => {
  const [shared, name] = [scratch({ given: "x" }), `monkey-test-${process.pid}`];
  const claim = `for tmp in /tmp /var/tmp; do mkdir $tmp/${name} 2>/dev/null || [ -e started ] || echo ERROR taken; done`;
  const start = `${claim}; echo {node} >>/tmp/${name}.log; cat ${shared}/given >/dev/null; ${onRestart(`wc -l </tmp/${name}.log`)}`;
  const run = await runTests(0, "restart", { start, logFiles: [`/tmp/${name}.log`] });
  assert.match(run.file("cluster.log"), / n2 \S+\.log: n2\n.* n\d 2\n/s);
  assert.doesNotMatch(run.file("cluster.log"), /No such file/);
  assert.ok(!readdirSync("/tmp").includes(name));
});

test("one line can be two signals, but not the same signal twice", async () => {
  const keys = {
    nodes: 1,
    quorum: "none",
    start: `echo ready to lead; ${IDLE}`,
    signals: { leader: "to lead" },
    timeout: { detect: "1s" },
  };
  await runTests(0, "restart,kill,crash,crash-all", keys);
  await runOwnTest(1, 'await n.kill(); await log.expect(["ready", "lead"], () => n.start());', { keys });
});

test("a fault on one link drops no packet on another", namespaces, async () => {
  const count = (name) =>
    `Number((await ${name}.exec("awk '/^Udp: [0-9]/ { print $3 }' /proc/net/snmp")).stdout)`;
  const send = `const socket = require("dgram").createSocket("udp4"); let sent = 0; const next = () => require("fs").existsSync("enough") ? (console.log(sent), socket.close()) : socket.send("x", 9, process.argv[1], () => setImmediate(next, sent++)); socket.send("x", 9, process.argv[2], () => socket.send("x", 9, process.argv[1], () => setTimeout(next, 100, sent++)));`;
  const body = `const [, b, c] = cluster.all;
    const sending = n.exec(["node", "-e", ${JSON.stringify(send)}, c.ip, b.ip], { timeout: "1m" });
    await c.exec("until awk '/^Udp: [0-9]/ { exit $3 < 100 }' /proc/net/snmp; do sleep 0.02; done");
    for (let turn = 0; turn < 10; turn++) {
      const fault = await network.impair({ from: [n], to: [b], loss: 0.9 });
      await n.exec(["bash", "-c", "echo >/dev/udp/" + b.ip + "/9"]);
      await fault.undo();
    }
    await n.exec("touch enough");
    const lost = Number((await sending).stdout) - ${count("c")};
    if (lost !== 0) fail(lost + " were lost");`;
  await runOwnTest(0, body);
});

test("an audit's command can open /dev/stderr and /dev/stdout", async () => {
  const audits = [
    {
      name: "speaks",
      run: "echo note >/dev/stderr && echo same >/dev/stdout",
      expect: "same-output",
      timeout: "1s",
    },
  ];
  await runTests(0, "restart", { audits });
});

test("skip: false skips nothing", async () => {
  const keys = (skip) => ({
    audits: [{ name: "no", run: "false", expect: "all", timeout: "200ms" }],
    bank: { no: { skip } },
  });
  await runTests(1, "restart", keys(false));
  await runTests(0, "restart", keys(true));
});
