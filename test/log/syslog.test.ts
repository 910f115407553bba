import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { Framer } from "../../src/log/framer.js";
import { DEFAULT_OH_DARN, ruleOn } from "../../src/log/oh-darn.js";
import { parseHeader } from "../../src/log/parser.js";
import { CUT_NOTE, MAX_RECORD_BYTES } from "../../src/log/record.js";
import { messageText } from "../../src/log/text.js";
import { needsSharedData, SHARED_DATA } from "../support/available.js";
import { record, SEEDED } from "../support/records.js";

function framesOf(bytes, pieceSize = bytes.length) {
  const frames = [];
  const framer = new Framer((frame) => frames.push(frame.toString("latin1")));
  for (let at = 0; at < bytes.length; at += pieceSize) framer.push(bytes.subarray(at, at + pieceSize));
  framer.end();
  return frames;
}

function parse(frame) {
  const bytes = Buffer.from(frame);
  const { start = 0, ...header } = parseHeader(bytes) ?? {};
  return { ...header, message: messageText(bytes.subarray(start)) };
}

test("frames come out the same however they are framed and split", () => {
  const message = fc.string().map((text) => `<13>${text}`);
  const framings = [(text) => `${text}\n`, (text) => `${text}\0`, (text) => `${text.length} ${text}`];
  const framed = fc.array(fc.tuple(message, fc.constantFrom(...framings)));
  fc.assert(
    fc.property(framed, fc.integer({ min: 1, max: 30 }), (messages, size) => {
      const bytes = Buffer.from(messages.map(([text, frame]) => frame(text)).join(""));
      assert.deepEqual(
        framesOf(bytes, size),
        messages.map(([text]) => text),
      );
    }),
    SEEDED,
  );
});

test("a line that starts with a number is not an octet count", () => {
  assert.deepEqual(framesOf(Buffer.from("<13>a\n42 retries left\n7")), ["<13>a", "42 retries left", "7"]);
});

test("a record over the limit is cut and flagged, and the next is intact", () => {
  const [long, next] = framesOf(Buffer.from(`<13>${"x".repeat(3 * MAX_RECORD_BYTES)}\n<13>next\n`), 65_536);
  assert.ok(long.endsWith(CUT_NOTE) && long.length < 1.01 * MAX_RECORD_BYTES);
  assert.equal(next, "<13>next");
});

for (const [frame, expected] of [
  [
    '<134>1 2030-01-02T03:04:05Z h app 1 - [a b="c\\]"][d] [main] hi',
    { severity: 6, host: "h", app: "app", message: "[main] hi" },
  ],
  ["<3>1 - - - - - - \ufeffhi\r\n", { severity: 3, host: undefined, message: "hi" }],
  [
    "<28>Jan  2 03:04:05 h app[7]: \x1b[31mred\x1b[0m",
    { severity: 4, host: "h", app: "app", message: "red" },
  ],
  ["<30>Jan 12 03:04:05 app: no host", { host: undefined, app: "app", message: "no host" }],
  ["<131>ERROR: disk full", { severity: 3, app: undefined, message: "ERROR: disk full" }],
  ["<999>text", { severity: undefined, message: "<999>text" }],
]) {
  test(`reads ${JSON.stringify(frame)}`, () => {
    const parsed = parse(frame);
    for (const [key, value] of Object.entries(expected)) assert.equal(parsed[key], value, key);
  });
}

test("parsing never hides an Oh Darn", () => {
  const header = fc.constantFrom(
    "",
    "<134>",
    "<134>Jan  2 03:04:05 ",
    "<134>Jan  2 03:04:05 h ",
    "<134>1 - h a - - - ",
  );
  const lead = fc.constantFrom("", "app: ", "app[1]: ", "some words ", "[x] ");
  const holds = (start, before, word) => {
    const { message, ...more } = parse(`${start}${before}${word} disk full`);
    return ruleOn(record(message, more), DEFAULT_OH_DARN, () => []).kind === "oh-darn";
  };
  fc.assert(fc.property(header, lead, fc.constantFrom("ERROR:", "crit:", "Fatal:", "panic:"), holds), SEEDED);
});

test("severities 0 to 2 are Oh Darns by default, and 3 is not", () => {
  const kinds = [0, 2, 3].map(
    (severity) => ruleOn(record("text", { severity }), DEFAULT_OH_DARN, () => []).kind,
  );
  assert.deepEqual(kinds, ["oh-darn", "oh-darn", "harmless"]);
});

test("real senders' captures read the same whole and byte by byte", needsSharedData, () => {
  const folder = join(SHARED_DATA, "syslog");
  const captures = readdirSync(folder).filter((name) => name.endsWith(".bin"));
  assert.ok(captures.length > 10);
  for (const name of captures) {
    const bytes = readFileSync(join(folder, name));
    assert.deepEqual(framesOf(bytes, 1), framesOf(bytes), name);
    if (!name.startsWith("pacemaker"))
      assert.match(parse(framesOf(bytes)[0]).message, /^ ?service ready on port 8080$/);
  }
});
