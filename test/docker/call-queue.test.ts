import assert from "node:assert/strict";
import { test } from "node:test";
import { CallQueue } from "../../src/backends/docker/reach/call-queue.js";
import { until } from "../support/monkey.js";

test("calls start in order, no more at once than the bound, and an end counts once", () => {
  const [queue, started] = [new CallQueue(2, 3_600_000), []];
  for (const name of "abcd") queue.add((ended) => started.push({ name, ended }));
  const names = () => started.map(({ name }) => name).join("");
  assert.equal(names(), "ab");
  started[1].ended();
  started[1].ended();
  assert.equal(names(), "abc");
});

test("a call that hangs gives up its place", async () => {
  const [queue, started] = [new CallQueue(1, 20), []];
  for (const name of "ab") queue.add(() => started.push(name));
  assert.deepEqual(started, ["a"]);
  await until(() => started.length === 2, "the second call");
});
