import assert from "node:assert/strict";
import { test } from "node:test";
import { needsDocker } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { passesSample } from "../support/sample.js";

const docker = await needsDocker();

test("pacemaker passes a sample, and has a node that is cut off powered off", docker, async () => {
  const { journal } = await passesSample("pacemaker", [
    "split-brain",
    "standby",
    "resource-failure",
    "kill-daemon",
    "remote-move",
  ]);
  assert.ok(journal.some(({ action }) => action === "fence"));
});

test("without fencing or quorum, pacemaker runs a resource in two places", docker, async () => {
  const settings = ["--set", "fencing=false", "--set", "no-quorum-policy=ignore"];
  const { summary } = await monkey(1, [
    "run",
    "pacemaker",
    ...settings,
    "--only",
    "split-brain",
    "--once",
    "--seed",
    "split",
  ]);
  assert.deepEqual(
    summary.failures.map(({ test, kind }) => [test, kind]),
    [["split-brain", "audit"]],
  );
  assert.match(summary.failures[0].message, /"exactly-one-place" does not hold: .* runs on n\d, n\d/);
});
