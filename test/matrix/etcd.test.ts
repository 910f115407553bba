import assert from "node:assert/strict";
import { test } from "node:test";
import { needsDocker, needsProgram } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { etcdPassesOnce, passesSample } from "../support/sample.js";

test(
  "etcd passes a sample in Docker, with new members and an upgrade between two images",
  await needsDocker(),
  async () => {
    const tests = [
      "split-brain",
      "kill-new-leader",
      "packet-loss",
      "crash-all",
      "resync",
      "replace-member",
      "write-then-crash",
      "rolling-upgrade",
    ];
    const log = (await passesSample("etcd", tests)).file("cluster.log");
    for (const version of ["3.4", "3.5"]) assert.ok(log.includes(`"etcd-version":"${version}.`), version);
  },
);

test("etcd passes every test once in Docker", await needsDocker(), etcdPassesOnce);

test("etcd passes a sample on local", needsProgram("etcd"), async () => {
  await passesSample("etcd", ["restart", "grow-and-shrink", "stop", "start"], "--backend", "local");
});

test("a test of etcd's clock is skipped, with the reason", needsProgram("etcd"), async () => {
  const run = await monkey(3, ["run", "etcd", "--backend", "local", "--only", "clock-skew"]);
  assert.deepEqual([run.summary.skipped, run.summary.passed], [1, 0]);
  assert.match(run.iterations[0].reason, /immune to a shifted clock: etcd is a Go program/);
});

test("etcd's clients see nothing wrong, unless they read serializably", await needsDocker(), async () => {
  const register = ["--set", "workload=register"];
  await passesSample("etcd", ["isolate-leader", "pause-leader", "crash-all"], ...register);
  await passesSample("etcd", ["split-brain"], "--set", "workload=set");
  const hunt = ["--sequence", "isolate", "--until-fail", "--iterations", "5", "--seed", "stale"];
  const { summary, stdout } = await monkey(1, [
    "run",
    "etcd",
    ...register,
    "--set",
    "reads=serializable",
    ...hunt,
  ]);
  assert.equal(summary.failures[0].kind, "history");
  assert.match(stdout, /> .* read, which gave/);
});
