import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { patternOfTemplate, templateOf } from "../../src/log/templates/message-template.js";

test("lines that differ in times, numbers, addresses and nodes share a template", () => {
  const of = (line) => patternOfTemplate(templateOf(line));
  assert.equal(
    of("Dec 25 10:00:01 moved 3 shards (to n2 at 10.0.0.2:80)"),
    String.raw`moved \S+ shards \(to \S+ at \S+\)`,
  );
  assert.equal(templateOf("Jan 1 peer n1 lost"), templateOf("Feb 22 peer n10 lost"));
  assert.notEqual(templateOf("peer n1 lost"), templateOf("peer n1 joined"));
});

test("a template's pattern matches the line that it came from", () => {
  const matches = (line) => new RegExp(patternOfTemplate(templateOf(line))).test(line);
  fc.assert(fc.property(fc.string({ maxLength: 300, size: "max" }), matches), { seed: 1 });
});
