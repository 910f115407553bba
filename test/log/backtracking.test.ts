import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { pattern } from "../../src/base/generated-pattern.js";
import { safetyOf } from "../../src/log/regex/backtracking.js";
import { BoundedRegex } from "../../src/log/regex/bounded.js";
import { LinearRegex } from "../../src/log/regex/linear.js";
import { parseRegex } from "../../src/log/regex/syntax.js";
import { SEEDED } from "../support/records.js";
import { lines, regexes } from "../support/regexes.js";

test("the linear engine agrees with the native one", () => {
  fc.assert(
    fc.property(regexes, fc.array(lines, { minLength: 10, maxLength: 20 }), (regex, texts) => {
      const linear = LinearRegex.compile(parseRegex(regex), regex.flags);
      // Against the standard, V8 also tries a Unicode regex between the halves of a surrogate pair.
      const fair =
        regex.unicode && /\\B|\(\?<?!/.test(regex.source)
          ? texts.filter((text) => !text.includes("🐒"))
          : texts;
      for (const text of linear ? [...fair, fair.slice(0, 2).join("\n")] : [])
        assert.equal(linear.test(text), regex.test(text), JSON.stringify(text));
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

// On the native engine, each of these would outlast the test run.
for (const [regex, text] of [
  [/^(\w+\s?)+$/, `${"a".repeat(100)}!`],
  [/(a|a)*b/i, "a".repeat(100)],
  [/(a*)*b/, "a".repeat(100)],
  [/^(a|aa)+$/, `${"a".repeat(200)}!`],
  [/(?=(x+x+)+y)/, "x".repeat(100)],
  [/(?<=y(x+x+)+)z/, `${"x".repeat(100)}z`],
  [/a?a?a?a?a?a?a?a?a?a?(a?){40}a{60}b/, "a".repeat(70)],
  [/.*.*.*.*.*=;/, "x".repeat(5000)],
  [/\s+$/, `${" ".repeat(1_000_000)}x`],
]) {
  test(`${regex} gives its answer on a line that it backtracks on`, () => {
    assert.equal(BoundedRegex.of(regex).test(text), false);
  });
}

test("ordinary patterns stay on the native engine, with no warning", () => {
  for (const regex of [
    /error:|crit:/i,
    /took \d+ms/,
    /(\d+\.){3}\d+:\d+ down/,
    /^\S+ \S+ [CE] \| /,
    /peer .* lost/,
    pattern`peer ${"10.0.0.1"} lost`,
  ]) {
    assert.ok(safetyOf(parseRegex(regex))(1000), String(regex));
    assert.equal(BoundedRegex.of(regex).warning, undefined);
  }
  assert.match(
    BoundedRegex.of(/^(\w+\s?)+$/).warning,
    /\/\^\(\\w\+\\s\?\)\+\$\/ may backtrack .* linear time/,
  );
});

test("a pattern that cannot be run in linear time is stopped and named", () => {
  const bounded = BoundedRegex.of(/^(\w+\s?)+\1$/);
  assert.ok(bounded.test("go go go go go go go gogo"));
  assert.throws(() => bounded.test(`${"a".repeat(100)}!`), {
    name: "HarnessError",
    message: /\\1\$\/ backtracks without end/,
  });
});

test("so is one whose linear form is too large for the line", () => {
  assert.throws(() => BoundedRegex.of(/\w{1,4096}\w{1,4096} key/).test("a".repeat(1e6)), /was stopped/);
});

test("the g flag keeps no state between lines", () => {
  const bounded = BoundedRegex.of(/up/g);
  assert.deepEqual([bounded.test("up"), bounded.test("up")], [true, true]);
});
