import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { gistOf } from "../../src/log/templates/message-template.js";
import { phrasesOf } from "../../src/log/templates/phrases.js";

test("lines that differ in times, numbers, addresses and nodes share a template", () => {
  assert.equal(
    gistOf("Dec 25 10:00:01 moved 3 shards (to n2 at 10.0.0.2:80)"),
    "* moved * shards (to * at *)",
  );
  assert.equal(gistOf("Jan 1 peer n1 lost"), gistOf("Feb 22 peer n10 lost"));
  assert.notEqual(gistOf("peer n1 lost"), gistOf("peer n1 joined"));
});

test("each pattern that is offered for a line matches it", () => {
  const matches = (line) => phrasesOf(line).every((phrase) => new RegExp(phrase).test(line));
  fc.assert(fc.property(fc.string({ maxLength: 300, size: "max" }), matches), { seed: 1 });
});
