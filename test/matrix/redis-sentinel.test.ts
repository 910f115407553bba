import assert from "node:assert/strict";
import { test } from "node:test";
import { needsDocker } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { passesSample } from "../support/sample.js";

test("redis-sentinel passes a sample, and fails over", await needsDocker(), async () => {
  const run = await passesSample("redis-sentinel", [
    "write-then-failover",
    "split-brain",
    "resync",
    "clock-skew",
    "restart-one-by-one",
  ]);
  assert.match(run.file("cluster.log"), /sentinel\d .*\+switch-master/);
});

test(
  "redis-sentinel loses acknowledged writes when its primary is cut off",
  await needsDocker(),
  async () => {
    const args = ["--set", "workload=set", "--only", "isolate-leader", "--once", "--seed", "lost"];
    const { summary } = await monkey(1, ["run", "redis-sentinel", ...args]);
    assert.match(summary.failures[0].message, /^acknowledged writes were lost: [1-9]\d*$/);
  },
);
