import assert from "node:assert/strict";
import { test } from "node:test";
import { LogRecord } from "../../src/log/record.js";
import { likelyChatter, likelyEnding } from "../../src/run/observe/churn-advice.js";

const linesOf = (...messages) =>
  messages.map(
    (text, at) =>
      new LogRecord(at, at, { node: "n1", life: 1, stream: "stdout", severity: 6 }, Buffer.from(text)),
  );

test("the line to wait for is no stack frame, heartbeat, warning or statement of the workload", () => {
  const noise = [
    "\tat org.example.Peer.run(Peer.java:12)",
    "INFO no action, I follow the leader",
    "WARN the peer is slow",
    "memory|INFO|atoms:15 cells:20 monitors:0",
    "STATEMENT:  insert into t values ($1)",
    "INFO slow write of monkey-1f2e-3",
  ];
  const earlier = linesOf(noise[1], noise[1]);
  const adviceOn = (lines) => likelyEnding(lines, [...earlier, ...lines])?.message;
  assert.equal(adviceOn(linesOf("INFO caught up", ...noise)), "INFO caught up");
  assert.equal(adviceOn(linesOf(...noise)), undefined);
});

test("a loop with errors in it is not called chatter", () => {
  assert.equal(likelyChatter(linesOf("INFO retrying", "INFO retrying"))?.message, "INFO retrying");
  assert.equal(likelyChatter(linesOf("ERROR last sequence mismatch", "INFO retrying")), undefined);
});
