import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { pattern, readableSource } from "../../src/base/generated-pattern.js";
import { SEEDED } from "../support/records.js";

for (const [regex, yes, no] of [
  [
    pattern`peer ${"n1"}`,
    ["peer n1", "peer n1.", "peer n1:7000", "peer n1->n2"],
    ["peer n10", "peer n1_b", "peer n1-old"],
  ],
  [pattern`${"n1"} lost`, ["n1 lost", "[n1 lost"], ["an1 lost", "old-n1 lost"]],
  [
    pattern`${"10.0.0.1"}`,
    ["at 10.0.0.1:80", "at 10.0.0.1."],
    ["10.0.0.12", "110.0.0.1", "10a0b0c1", "10.0.0.1.5", "9.10.0.0.1"],
  ],
  [pattern`node${1} up`, ["node1 up"], ["node11 up"]],
  [pattern`${"r1"}_start`, ["r1_start_0"], ["rr1_start"]],
  [pattern`\s${"n1"}\w*`, [" n1"], [" n10"]],
  [pattern`^${"ab"}+$`, ["ab"], ["abb"]],
]) {
  test(`/${readableSource(regex)}/ matches its value whole`, () => {
    for (const line of yes) assert.match(line, regex);
    for (const line of no) assert.doesNotMatch(line, regex);
  });
}

test("any value matches itself, and nothing longer", () => {
  const holds = (value) =>
    pattern`^<${value}>$`.test(`<${value}>`) && !pattern`<${`${value}a`}`.test(`<${value}a0`);
  fc.assert(fc.property(fc.string({ unit: "grapheme-ascii" }), holds), SEEDED);
});

test("a pattern is shown without its guards", () => {
  assert.equal(readableSource(pattern`peer ${"10.0.0.1"} \d+`), String.raw`peer 10\.0\.0\.1 \d+`);
});
