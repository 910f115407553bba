// Nodes that are units of a real systemd, and hosts that really lose their power.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { quote } from "../../src/base/shell-words.js";
import { needsHosts } from "../support/available.js";
import { kindsOf, monkey, storyOf, until } from "../support/monkey.js";
import { testFile, toy } from "../support/toy.js";
import { watchedHosts } from "./kit.js";

const SERVER = `trap 'echo stopping; exit 0' TERM; trap 'echo dying; exit 7' USR1
echo "ready, $GREETING"; while :; do sleep 0.1; done 2>/dev/null`;
const UNITS = {
  app: "[Service]\nExecStart=/bin/bash /etc/server.sh\nRestart=always\nRestartSec=0\nUser=guest",
  base: "[Service]\nExecStart=/bin/sleep infinity",
  other: "[Service]\nExecStart=/bin/sh -c 'while sleep 0.2; do echo ERROR: not yours; done'",
};
const KEYS = { hosts: "admin@h1", nodes: 1, quorum: "none", start: undefined, unit: ["base", "app"] };
const ONCE = ["run", "--sequence", "mine", "--iterations", "1"];

describe("services on ssh", needsHosts(), () => {
  const hosts = watchedHosts(["systemd", "plain"]);
  const states = () => hosts.on("h1", "systemctl is-active base app; :");
  const runOwn = (status, keys, body) => monkey(status, ONCE, { cwd: toy(keys, testFile(body)) });

  before(() => {
    const files = Object.entries(UNITS).map(
      ([name, text]) => `echo ${quote(text)} >/etc/units/${name}.service`,
    );
    const enable = "echo Wants=app.service other.service >>/etc/units/host.target";
    const start = "systemctl daemon-reload && systemctl start app other";
    return hosts.on("h1", [...files, `echo ${quote(SERVER)} >/etc/server.sh`, enable, start].join(" && "));
  });

  it("stops, kills, pauses and slows units, reads their journal alone, and leaves them as found", async () => {
    const body = `const ask = async (command) => (await n.exec(command)).stdout.trim();
    const main = "/proc/$(systemctl show --value -p MainPID app)";
    const quota = "cat /sys/fs/cgroup/cpu/system.slice/app.service/cpu.cfs_quota_us /sys/fs/cgroup/system.slice/app.service/cpu.max";
    await log.expect(["^stopping$"], () => n.stop());
    await log.expect(signals.ready(n), () => n.start());
    await n.kill();
    await log.expect(signals.ready(n), () => n.start());
    await (await n.pause()).undo();
    await n.slow(0.25);
    const stopped = await n.signal("SIGSTOP", "server.sh");
    console.log("state", await ask("until grep 'State.*stopped' " + main + "/status; do sleep 0.02; done"));
    await stopped.undo();
    console.log("quota", await ask(quota));`;
    const run = await runOwn(0, { ...KEYS, env: { GREETING: `"{node}" $HOME \\ 'x'` } }, body);
    assert.match(run.stdout, /state State:\s+T.*quota 10000/s);
    const readies = run.file("cluster.log").match(/ready, .*/g);
    assert.deepEqual(readies, Array(3).fill(`ready, "n1" $HOME \\ 'x'`));
    await until(async () => (await states()) === "inactive\nactive", "app to run again");
  });

  it("fails a unit that exits, with its last words, though systemd would restart it", async () => {
    const body = `await n.signal("SIGUSR1", "server.sh"); await log.expect(["never"], async () => {});`;
    const run = await runOwn(1, KEYS, body);
    assert.deepEqual(kindsOf(run), ["exit"]);
    assert.match(run.stdout, /n1 exited unasked, with status 7/);
    assert.match(run.file("cluster.log"), /dying/);
  });

  it("refuses a unit that a host lacks", async () => {
    const { stderr } = await monkey(2, ["run"], { cwd: toy({ ...KEYS, unit: "ap" }) });
    assert.match(stderr, /admin@h1 has no unit ap\.service/);
  });

  it("cuts real power for a crash, and has the faults and the logs back after the boot", async () => {
    const keys = {
      hosts: ["admin@h1", "h2"],
      roles: { service: { count: 1, unit: "app" }, plain: { count: 1, logFiles: "app.log" } },
      quorum: "none",
      powerCycle: hosts.powerCycle,
    };
    const body = `await n.isolate();
    for (const node of cluster.all) await node.exec("touch /run/marked {dir}/kept".replace("{dir}", node.dir));
    await Promise.all(cluster.all.map((node) => node.crash()));
    for (const node of cluster.all) await log.expect(signals.ready(node), () => node.start());
    const plain = cluster.role("plain")[0];
    await plain.exec(["bash", "-c", "echo >/dev/udp/" + n.ip + "/9"]);
    await log.expect(["^by syslog", "^by file"], () => plain.exec("logger by syslog; echo by file >>app.log"));
    for (const node of cluster.all) console.log("found", (await node.exec("ls /run/marked kept; /usr/sbin/nft list ruleset | grep -c 'ip saddr'")).stdout.split("\\n").join());`;
    const run = await runOwn(0, keys, body);
    assert.deepEqual(run.stdout.match(/found .*/g), ["found kept,1,", "found kept,1,"]);
  });

  it("does not take a power cycle's word for it", async () => {
    const keys = { hosts: "h2", nodes: 1, quorum: "none" };
    for (const [powerCycle, message] of [
      ["true", /the powerCycle of h2 ended, but the host has not lost its power/],
      ["echo no route to {host}-bmc >&2; exit 4", /the powerCycle of h2 gave status 4 no route to h2-bmc/],
    ]) {
      const run = await runOwn(3, { ...keys, powerCycle }, "await n.crash();");
      assert.deepEqual(storyOf(run), ["boot pass", "mine error"]);
      assert.match(run.output, message);
    }
  });
});
