import assert from "node:assert/strict";
import { test } from "node:test";
import { ErrorLines } from "../../src/app/init/learn/error-lines.js";
import { LogRecord } from "../../src/log/record.js";

/** What learning makes of these lines, each of which came during one fault. */
function kindsOf(...lines) {
  const [faults, listeners] = [{ recentKinds: [], involves: () => false }, []];
  const store = { before: () => [], subscribe: (listener) => listeners.push(listener) };
  const errors = new ErrorLines(
    { ohDarn: [], ignore: [], defaultOhDarn: true },
    store,
    faults,
    (text) => text,
  );
  errors.isBooting = false;
  for (const [at, [fault, text]] of lines.entries()) {
    faults.recentKinds = [fault];
    const origin = { node: "n1", life: 1, stream: "stdout", severity: 6 };
    listeners[0](new LogRecord(at, 1000 * at, origin, Buffer.from(`10:11:12 ERROR: ${text}`)));
  }
  return Object.fromEntries(errors.all.map(({ pattern, during }) => [pattern, during.join(" ")]));
}

test("an error is limited to the faults that it came with, or to their family", () => {
  const during = (...faults) =>
    kindsOf(...faults.map((fault) => [fault, "the peer is gone"]))["the peer is gone"];
  assert.equal(during("kill", "kill"), "kill");
  assert.equal(during("kill", "partition"), "kill partition");
  assert.equal(during("kill", "stop"), "crash kill stop");
  assert.equal(during("kill", "pause", "reset"), "crash kill loss one-way partition pause reset stop");
});

test("errors that differ only in their cause become one kind, once there are three", () => {
  const failures = ["time is up", "connection refused", "no route"].map((cause) => [
    "kill",
    `the call failed: ${cause}`,
  ]);
  assert.deepEqual(Object.keys(kindsOf(...failures)), ["the call failed"]);
  assert.equal(Object.keys(kindsOf(...failures.slice(1))).length, 2);
});
