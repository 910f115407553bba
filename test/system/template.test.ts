import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import fc from "fast-check";
import { formatDuration, parseDuration } from "../../src/base/duration.js";
import { fillCommand, fillText, parseTemplate } from "../../src/base/template.js";
import { SEEDED } from "../support/records.js";

test("quantifiers, shell variables and escaped braces are not placeholders", () => {
  const plain = [
    "\\d{3}",
    "a{2,}",
    "${VAR}",
    "%{http_code}",
    "\\p{L}",
    "\\{a}",
    "{a,b}",
    '{"a":1}',
    "{ x; }",
  ];
  for (const text of plain) assert.deepEqual(parseTemplate(text), { texts: [text], names: [] });
  assert.equal(
    fillText("awk '{{print}}' {dir}", () => "/d"),
    "awk '{print}' /d",
  );
});

test("a value reaches a real shell as plain text, however the placeholder is quoted", () => {
  const places = ["{v}", "'{v}'", '"{v}"', '"$(printf %s {v})"', `"$(printf %s '{v}')"`, "''{v}\"\""];
  const script = places.map((place) => `printf '<%s>' ${place} # it's a comment\n`).join("");
  const value = fc.string({ unit: fc.constantFrom(..."a '\"$`\\;&*(){}#!~é") });
  fc.assert(
    fc.property(value, (text) => {
      const output = execFileSync("sh", ["-c", fillCommand(script, () => text)], { encoding: "utf8" });
      assert.equal(output, `<${text}>`.repeat(places.length));
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

test("durations need a unit", () => {
  const read = ["500ms", "1.5s", " 1h 30m ", "8H", "10", "", "s", "-1s", "1s x"].map(parseDuration);
  assert.deepEqual(read, [500, 1500, 5_400_000, 28_800_000, ...Array(5).fill(undefined)]);
});

test("a formatted duration reads back to within its rounding", () => {
  const holds = (ms) =>
    Math.abs(parseDuration(formatDuration(ms)) - ms) <= (ms < 1000 ? 0 : ms < 59_950 ? 50 : 500);
  fc.assert(fc.property(fc.oneof(fc.nat(70_000), fc.nat(1e9)), holds), SEEDED);
});
