import assert from "node:assert/strict";
import { test } from "node:test";
import { answerOf } from "../../src/run/audit/answers.js";
import { ruleOnAnswers, sidesToAsk } from "../../src/run/audit/audit-rules.js";

/** Sides are written as exit statuses, such as "01|1" for two sides. A side of two or more has quorum. */
function rule(expect, written, { outputs = [], needsQuorum = false, alone = false } = {}) {
  let count = 0;
  const sides = written.split("|").map((side) => ({
    quorate: alone || side.length > 1,
    members: [...side].map((status) =>
      answerOf(`n${++count}`, {
        status: status === "t" ? "timeout" : Number(status),
        stdout: outputs[count - 1] ?? "",
        stderr: "",
      }),
    ),
  }));
  return ruleOnAnswers(expect, sidesToAsk(expect, needsQuorum, sides), alone).kind;
}

for (const [expect, written, kind, options] of [
  ["exactly-one", "011", "holds"],
  ["exactly-one", "111", "false"],
  ["exactly-one", "001", "false"],
  ["exactly-one", "012", "unclear"],
  ["exactly-one", "01t", "unclear"],
  ["exactly-one", "1", "holds"],
  ["exactly-one", "01|0", "false"],
  ["exactly-one", "11|0", "false"],
  ["exactly-one", "11|01", "holds"],
  ["exactly-one", "01|0", "holds", { alone: true }],
  ["exactly-one", "01|1", "false", { alone: true }],
  ["at-most-one", "111", "holds"],
  ["at-most-one", "01|0", "false"],
  ["at-most-one", "112", "unclear"],
  ["all", "000", "holds"],
  ["all", "001", "false"],
  ["all", "00|1", "holds"],
  ["all", "1", "false"],
  ["all", "1", "holds", { needsQuorum: true }],
  ["none", "111", "holds"],
  ["none", "11|0", "false"],
  ["none", "119", "unclear"],
  ["same-output", "000", "holds", { outputs: ["a", "a\n", "a"] }],
  ["same-output", "000", "false", { outputs: ["a", "a", ""] }],
  ["same-output", "001", "false", { outputs: ["a", "a", "a"] }],
  ["same-output", "000", "unclear", { outputs: ["", "\n", ""] }],
  ["same-output", "00|0", "holds", { outputs: ["a", "a", "b"] }],
  ["same-output", "00|00", "false", { outputs: ["a", "a", "b", "c"], alone: true }],
  [{ rows: 2 }, "00", "holds", { outputs: ["a\nb\n", "c\n\nd"] }],
  [{ rows: 2 }, "00", "false", { outputs: ["a\nb", "a"] }],
  [{ rows: 0 }, "02", "unclear"],
  [{ rows: ["a", "b"] }, "00", "holds", { outputs: ["b\r\na", "a\nb"] }],
  [{ rows: ["a", "b"] }, "00", "false", { outputs: ["a\nb", "a\nb\nb"] }],
]) {
  test(`${JSON.stringify([expect, written, options].filter(Boolean))} is ${kind}`, () => {
    assert.equal(rule(expect, written, options), kind);
  });
}
