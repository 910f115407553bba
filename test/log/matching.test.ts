import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { PatternSet } from "../../src/log/pattern-set.js";
import { Watch } from "../../src/log/watch/watch.js";
import { expecting, record, SEEDED } from "../support/records.js";

const [ANY_ORDER, STRICT] = [false, true];

function isMet(strict, sources, lines) {
  const watch = new Watch(expecting(...sources), strict);
  const set = new PatternSet(watch.patterns);
  for (const line of lines) watch.offer(record(line), set.matching(record(line)), set);
  return watch.isMet;
}

/** Tries every way to give each pattern a line of its own. */
function bruteForce([source, ...rest], lines, strict) {
  if (source === undefined) return true;
  return lines.some(
    (line, at) =>
      line.includes(source) &&
      bruteForce(rest, strict ? lines.slice(at + 1) : lines.toSpliced(at, 1), strict),
  );
}

const word = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "c"), minLength: 1, maxLength });
const cases = [fc.array(word(2), { maxLength: 5 }), fc.array(word(4), { maxLength: 9 })];

test("overlapping patterns are met whichever line comes first", () => {
  assert.ok(isMet(ANY_ORDER, ["start", "start db"], ["start db", "start web"]));
  assert.ok(isMet(ANY_ORDER, ["start", "start db"], ["start web", "start db"]));
});

test("a pattern listed twice needs two lines", () => {
  assert.ok(!isMet(ANY_ORDER, ["up", "up"], ["up"]));
  assert.ok(isMet(ANY_ORDER, ["up", "up"], ["up", "up"]));
});

test("strict order is a subsequence", () => {
  assert.ok(isMet(STRICT, ["a", "b"], ["b", "a", "x", "b"]));
  assert.ok(!isMet(STRICT, ["a", "b"], ["b", "a"]));
  assert.ok(!isMet(STRICT, ["a", "b"], ["ab"]));
});

for (const strict of [ANY_ORDER, STRICT]) {
  test(`${strict ? "strict" : "any"} order agrees with brute force`, () => {
    const agrees = (sources, lines) => isMet(strict, sources, lines) === bruteForce(sources, lines, strict);
    fc.assert(fc.property(...cases, agrees), { ...SEEDED, numRuns: 3000 });
  });
}

test("a pattern can be limited to nodes, a program and a severity", () => {
  const pattern = { regex: /x/, nodes: ["n1"], program: "db", severity: 3 };
  const matches = (one, tried) => new PatternSet([one]).matching(tried).length > 0;
  const line = { app: "db", severity: 2 };
  assert.ok(matches(pattern, record("x", line)));
  for (const other of [{ node: "n2" }, { node: undefined }, { app: "web" }, { severity: 4 }]) {
    assert.ok(!matches(pattern, record("x", { ...line, ...other })));
  }
});
