import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { TemplateMiner } from "../../src/log/templates/template-miner.js";

test("lines that differ in names and numbers share a template, and others do not", () => {
  const property = fc.property(fc.nat(), fc.nat(), fc.ipV4(), (a, b, ip) => {
    const miner = new TemplateMiner();
    const lines = [`peer n${a} lost at ${ip}`, `peer n${b} lost at ${a}`, `peer n${a} joined at ${ip}`];
    assert.deepEqual(
      lines.map((line) => miner.idOf(line)),
      [0, 0, 1],
    );
  });
  fc.assert(property, { seed: 7 });
});

test("a word that keeps changing is masked, even without a digit", () => {
  const miner = new TemplateMiner();
  for (const word of fc.sample(fc.stringMatching(/^[g-z]{6}$/), { seed: 7, numRuns: 500 }))
    miner.idOf(`user ${word} signed in`);
  assert.deepEqual([miner.templates.length, miner.templates.at(-1)], [9, "user * signed in"]);
});

test("a line keeps its template, and their number is bounded", () => {
  const miner = new TemplateMiner();
  const lines = fc.sample(fc.stringMatching(/^[g-z]{6}( [g-z*]{1,2}){0,3}$/), { seed: 7, numRuns: 7000 });
  const ids = lines.map((line) => miner.idOf(line));
  assert.deepEqual(
    lines.map((line) => miner.idOf(line)),
    ids,
  );
  assert.deepEqual([miner.templates.length, ids.at(-1)], [5000, undefined]);
});
