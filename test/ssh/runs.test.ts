import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { openRunFolder } from "../../src/journal/run-folder.js";
import { storedOptions } from "../../src/run/plan/setup.js";
import { needsHosts, needsProgram } from "../support/available.js";
import { endsWith, monkey, startMonkey, storyOf } from "../support/monkey.js";
import { passesSample } from "../support/sample.js";
import { scratch } from "../support/scratch.js";
import { testFile, toy } from "../support/toy.js";
import { watchedHosts } from "./kit.js";

describe("runs on ssh", needsHosts(), () => {
  const hosts = watchedHosts(["plain", "systemd", "plain", "plain"], ["h1", "h2", "h3"]);
  // It waits out a time limit, so it does that beside the other tests.
  let unheard: ReturnType<typeof startMonkey>;
  before(async () => {
    await hosts.on("h4", "sed -i /IncludeConfig/d /etc/rsyslog.conf");
    unheard = startMonkey(["run"], { cwd: toy({ hosts: "h4", nodes: 1, quorum: "none" }) });
  });
  const reasonsOn = async (list, options) => {
    const { stdout } = await monkey(0, ["list", "etcd", "--hosts", list, "--json"], options);
    const entries = stdout.trim().split("\n").map(JSON.parse);
    return Object.fromEntries(entries.map(({ name, reason }) => [name, reason]));
  };

  it("passes a sample of the bank on etcd, with a workload", needsProgram("etcd"), async () => {
    const tests = ["isolate-leader", "pause", "replace-member"];
    await passesSample("etcd", tests, "--hosts", "h1,admin@h2,h3", "--set", "workload=register");
  });

  it("runs without root, on the listed hosts alone, and skips a test that needs a spare one", async () => {
    const logins = () => hosts.on("h3", "grep -c Accepted /var/log/sshd").then(Number);
    const before = await logins();
    const cwd = toy({ hosts: "guest@h1,guest@h2", nodes: 2, quorum: "none" }, testFile("await addNode();"));
    const run = await monkey(0, ["run", "--once", "--only", "{crash,mine}"], { cwd });
    assert.deepEqual(storyOf(run), ["boot pass", "crash pass", "mine skip", "shutdown pass"]);
    assert.match(run.output, /needs a spare host/);
    assert.match(run.output, /not checked: partition, .* faults, as guest@h1 gives neither root nor sudo -n/);
    assert.match(run.output, /the system log of guest@h1, guest@h2 is not forwarded/);
    assert.equal(await logins(), before + 1);
  });

  it("gives each job hosts of its own", async () => {
    const cwd = toy({ hosts: "h1,h3", nodes: 1, quorum: "none" });
    const args = ["run", "--sequence", "crash-all", "--iterations", "4", "--out", "run", "--jobs"];
    assert.match((await monkey(2, [...args, "3"], { cwd })).stderr, /3 clusters of 1 need 3 hosts/);
    await monkey(0, [...args, "2"], { cwd });
    const hostsOf = (job) => storedOptions(openRunFolder(join(cwd, "run/jobs", job))).hosts;
    assert.deepEqual(["1", "2"].map(hostsOf), [["h1"], ["h3"]]);
  });

  it("shows in a dry run what it would do, and does none of it", async () => {
    const run = await monkey(0, [
      "run",
      "etcd",
      "--hosts",
      "h1,admin@h2,h3",
      "--dry-run",
      "--only",
      "*-and-*",
    ]);
    for (const expected of [
      /^admin@h2 \(10\.99\.0\.2, with sudo\) is n2$/m,
      /etcd --name n3 --data-dir \/var\/tmp\/fuzzy-monkey\/n3\/data\/etcd /,
      /member\.sh remove '\{peer\.id\}'/,
      /ip saddr \{ 10\.99\.0\.2 \} counter drop/,
      />\/etc\/rsyslog\.d\/00-fuzzy-monkey\.conf/,
      /journalctl --follow/,
      /^tests: grow-and-shrink$/m,
    ])
      assert.match(run.stdout, expected);
    assert.deepEqual(readdirSync(run.cwd), []);
  });

  it("leaves alone the network of its own machine, and a host's own queueing discipline", async () => {
    const through = hosts.inNetworkOf("h3");
    const own = await reasonsOn("h1,h2,h3", { through });
    for (const test of ["isolate", "packet-loss", "narrow-link", "reset-connections"])
      assert.match(own[test], /h3 is the controller's own machine/);
    const cwd = toy({ hosts: "h1,h2,h3", powerCycle: "false" });
    assert.match((await monkey(2, ["run"], { cwd, through })).stderr, /own machine, so powerCycle cannot/);
    await hosts.on("h1", "tc qdisc add dev eth0 root handle 1: htb");
    const shaped = await reasonsOn("h1,h2,h3").finally(() => hosts.on("h1", "tc qdisc del dev eth0 root"));
    assert.deepEqual([shaped.isolate, /h1 has a queueing/.test(shaped["narrow-link"])], [null, true]);
  });

  it("refuses one machine under two names, and a host whose key is not known", async () => {
    const twins = await monkey(2, ["run", "etcd", "--hosts", "h1,admin@h1,h3"]);
    assert.match(twins.stderr, /h1 and admin@h1 are the same machine/);
    const config = join(scratch(), "config");
    const known = readFileSync(hosts.env.FUZZY_MONKEY_SSH_CONFIG, "utf8");
    writeFileSync(config, `Host h2\n  HostKeyAlias stranger\n${known}`);
    const env = { FUZZY_MONKEY_SSH_CONFIG: config };
    const { stderr } = await monkey(3, ["run", "etcd", "--hosts", "h1,h2,h3"], { env });
    assert.match(stderr, /cannot log in to h2: .*Host key verification failed/);
  });

  it("does not boot if no marker comes through a host's syslog", async () => {
    const { output } = await endsWith(3, unheard);
    assert.match(output, /the rsyslog of h4 cannot be forwarded: a marker did not arrive/);
    assert.equal(await hosts.on("h4", "find /var/tmp /etc/rsyslog.d -mindepth 1"), "");
  });
});
