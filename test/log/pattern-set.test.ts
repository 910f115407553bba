import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { ANYTHING, textTest } from "../../src/log/pattern.js";
import { PatternSet } from "../../src/log/pattern-set.js";
import { TextScanner } from "../../src/log/text-scanner.js";
import { record, SEEDED } from "../support/records.js";
import { lines, regexes } from "../support/regexes.js";

const sorted = (numbers) => numbers.toSorted((a, b) => a - b);
const setOf = (list) => new PatternSet(list.map((regex) => ({ regex })));
const oneByOne = (list, { message }) => list.flatMap((regex, at) => (regex.test(message) ? at : []));

/** Runs text through a scanner in pieces, and gives `[line number, patterns]` for each line that matched. */
function scan(list, text, pieceSize) {
  const found = [];
  const scanner = new TextScanner(setOf(list), ({ seq }, numbers) => found.push([seq, sorted(numbers)]));
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += pieceSize) scanner.push(bytes.subarray(at, at + pieceSize));
  scanner.end();
  return found;
}

function scanOneByOne(list, texts) {
  return texts
    .map((text, at) => [at + 1, oneByOne(list, record(text))])
    .filter(([, numbers]) => numbers.length > 0);
}

test("a set gives what trying every regex on every line gives", () => {
  const text = fc.oneof(
    lines,
    fc.tuple(lines, lines).map((parts) => parts.join("\n")),
  );
  fc.assert(
    fc.property(
      fc.array(regexes, { maxLength: 8 }),
      fc.array(text, { minLength: 20, maxLength: 40 }),
      (list, texts) => {
        const set = setOf(list);
        for (const line of texts.map((one) => record(one)))
          assert.deepEqual(sorted(set.matching(line)), oneByOne(list, line));
      },
    ),
    { ...SEEDED, numRuns: 1500 },
  );
});

test("so does scanning a file, in pieces of any size, with colours and CRLF", () => {
  const ascii = lines.map((line) => line.replace(/[^ -~]/g, ""));
  const dressed = fc
    .tuple(ascii, fc.constantFrom("\x1b[31m", "#033[0m"), ascii)
    .map((parts) => parts.join(""));
  const texts = fc.array(fc.oneof({ weight: 6, arbitrary: ascii }, lines, dressed), {
    minLength: 1,
    maxLength: 60,
    size: "max",
  });
  fc.assert(
    fc.property(
      fc.array(regexes, { maxLength: 3 }),
      texts,
      fc.constantFrom("\n", "\r\n"),
      fc.integer({ min: 1, max: 400 }),
      (list, all, end, size) => {
        assert.deepEqual(scan(list, all.join(end) + end, size), scanOneByOne(list, all));
      },
    ),
    { ...SEEDED, numRuns: 1500 },
  );
});

test("it stays exact when a common factor is replaced, and when the automaton overflows", () => {
  const list = [/State transition .* S_HALT/, /(\w+) and \1/, /a[ab]{16}[ab]{6}c/, /transition/v];
  const [noise] = fc.sample(
    fc.array(fc.string({ unit: fc.constantFrom("a", "b"), minLength: 150, maxLength: 150 }), {
      minLength: 4000,
      maxLength: 4000,
    }),
    { ...SEEDED, numRuns: 1 },
  );
  const texts = noise.flatMap((bits, at) => [
    `State transition to ${at % 50 ? "S_IDLE" : "S_HALT"}`,
    at % 7 ? bits : `${bits}c`,
    "State transition x and x",
  ]);
  const set = setOf(list);
  for (const line of texts.map((text) => record(text)))
    assert.deepEqual(sorted(set.matching(line)), oneByOne(list, line));
  assert.deepEqual(scan(list.slice(0, 3), texts.join("\n"), 65_536), scanOneByOne(list.slice(0, 3), texts));
});

test("counts and literals longer than a factor can be are matched exactly", () => {
  const list = [/xa{17}y/, /xa{17,}y/, /x(?:aa){9,40}y/, new RegExp(`x${"a".repeat(120)}y`)];
  const texts = [15, 16, 17, 18, 80, 82, 119, 120].map((count) => `x${"a".repeat(count)}y`);
  assert.deepEqual(scan(list, texts.join("\n"), 1000), scanOneByOne(list, texts));
});

test("patterns on JSON fields see values, however they are spelt", () => {
  const patterns = [
    { level: /^error$/ },
    { "peer.id": /^1000$/ },
    { level: /error/, ok: /false/ },
    { msg: /say "hi"/ },
  ].map((fields) => ({ regex: ANYTHING, fields }));
  for (const [line, expected] of [
    ['{"level":"error"}', [0]],
    ['{"level":"\\u0065rror","ok":false}', [0, 2]],
    ['{"level":"info","msg":"error"}', []],
    ['{"peer":{"id":1e3}}', [1]],
    [' {"peer.id":"1000","msg":"say \\"hi\\""}', [1, 3]],
    ['{"level":["error"]}', []],
    ['{"level":"error"', []],
    ["level error", []],
  ]) {
    assert.deepEqual(sorted(new PatternSet(patterns).matching(record(line))), expected, line);
    assert.deepEqual(
      patterns.flatMap((pattern, at) => (textTest(pattern)(line) ? at : [])),
      expected,
      line,
    );
  }
});
