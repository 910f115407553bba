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
  for (const [at, [fault, text, header = "10:11:12 ERROR: "]] of lines.entries()) {
    faults.recentKinds = [fault];
    const origin = { node: "n1", life: 1, stream: "stdout", severity: 6 };
    if (fault === "died") errors.died({ name: "n1", life: 1 });
    else listeners[0](new LogRecord(at, 1000 * at, origin, Buffer.from(header + text)));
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

test("an error that only a node which then died has logged gets no pattern", () => {
  assert.deepEqual(kindsOf(["crash", "the boot has failed"], ["died"]), { undefined: "crash" });
});

test("an error is not taken for another that it quotes as its cause", () => {
  const cause = "the system is shutting down";
  assert.deepEqual(
    Object.keys(
      kindsOf(["stop", cause], ["stop", `could not connect to the primary server today: ${cause}`]),
    ),
    [cause, "could not connect to the primary server today"],
  );
});

test("errors that differ only in their cause become one kind, once there are three", () => {
  const failures = ["time is up", "connection refused", "no route"].map((cause) => [
    "kill",
    `the call failed: ${cause}`,
  ]);
  assert.deepEqual(Object.keys(kindsOf(...failures)), ["the call failed"]);
  assert.equal(Object.keys(kindsOf(...failures.slice(1))).length, 2);
});

test("the lines on which RabbitMQ repeats a record's header are one error, and no process is in its pattern", () => {
  const record = (time, pid, ...texts) =>
    texts.map((text) => ["crash", text, `2026-01-02 10:11:${time}+00:00 [error] <0.${pid}.0> `]);
  const lines = [
    ...record("12.000001", 228, "** Node a@n1 not responding **", "** Removing (timedout) connection **", ""),
    ...record("13.000001", 226, "** Node a@n2 not responding **", "** Removing (timedout) connection **", ""),
    ...record("14.000001", 226, "", "the index is out of date"),
  ];
  assert.deepEqual(Object.keys(kindsOf(...lines)), [
    String.raw`Node a@\S+ not responding \*\*`,
    "the index is out of date",
  ]);
});
