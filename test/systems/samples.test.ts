// A short run of each real system. The long ones are in test/matrix.
import assert from "node:assert/strict";
import { test } from "node:test";
import { needsDocker, needsProgram } from "../support/available.js";
import { passesSample } from "../support/sample.js";

test("etcd keeps its writes through a partition and a crash, on local", needsProgram("etcd"), async () => {
  await passesSample("etcd", ["isolate-leader", "write-then-crash"], "--backend", "local");
});

test("pacemaker powers off a node that is cut off", await needsDocker(), async () => {
  const { journal } = await passesSample("pacemaker", ["isolate"]);
  assert.ok(journal.some(({ action }) => action === "fence"));
});

test("redis-sentinel fails over", await needsDocker(), async () => {
  const run = await passesSample("redis-sentinel", ["write-then-failover"]);
  assert.match(run.file("cluster.log"), /sentinel\d .*\+switch-master/);
});
