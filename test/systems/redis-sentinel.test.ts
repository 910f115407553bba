import assert from "node:assert/strict";
import { test } from "node:test";
import { needsDocker } from "../support/available.js";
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
