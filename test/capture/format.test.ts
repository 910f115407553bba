import assert from "node:assert/strict";
import { closeSync, openSync, readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import fc from "fast-check";
import { Damage } from "../../src/tools/capture/damage.js";
import {
  argumentText,
  formatEvent,
  HEADING,
  MOST_LINE_BYTES,
  parseEvent,
} from "../../src/tools/capture/line.js";
import { movedFolders } from "../../src/tools/capture/program.js";
import { CaptureReader } from "../../src/tools/capture/reader.js";
import { decode, encode } from "../../src/tools/capture/values.js";
import { contrast } from "../../src/tools/capture/wording.js";
import { scratch } from "../support/scratch.js";

const SEEDED = { seed: 9, numRuns: 300 };
const values = fc.anything({
  ...{ withBigInt: true, withMap: true, withSet: true, withTypedArray: true, withNullPrototype: true },
  key: fc.oneof(fc.string(), fc.constantFrom("$hex", "$fields", "$", "__proto__")),
  stringUnit: "binary",
  maxDepth: 3,
});
const json = fc
  .jsonValue({ stringUnit: "binary", maxDepth: 2 })
  .map((value) => JSON.parse(JSON.stringify(value)));
const name = fc.stringMatching(/^[\w$.:/@-]{1,12}$/);
const common = {
  time: fc.option(fc.nat(), { nil: undefined }),
  name,
  args: fc.array(json, { maxLength: 3 }),
};
const events = fc
  .oneof(
    fc.record({ ...common, mark: fc.constantFrom("<", ">") }),
    fc.record({ ...common, mark: fc.constant(">"), answer: fc.tuple(fc.constantFrom("=", "!"), json) }),
  )
  .map((event) => ({ ...event }));
const throughText = (value) => decode(JSON.parse(JSON.stringify(encode(value))));

function readAll(text, size?) {
  const path = join(scratch({ file: text }), "file");
  if (size) truncateSync(path, size);
  const fd = openSync(path, "r");
  const [reader, found] = [new CaptureReader(fd), []];
  try {
    for (let event = reader.next(); event; event = reader.next()) found.push(event);
    return { found, tornLine: reader.tornLine };
  } catch (error) {
    assert.ok(error instanceof Damage, error.stack);
    return { damage: `${reader.line}: ${error.message}` };
  } finally {
    closeSync(fd);
  }
}

describe("values", () => {
  it("come back as they were", () => {
    const buffers = fc
      .oneof(fc.uint8Array(), fc.string({ unit: "binary" }))
      .map((bytes) => Buffer.from(bytes));
    const all = fc.oneof(values, buffers, fc.date({ noInvalidDate: true }));
    fc.assert(
      fc.property(all, (value) => assert.deepEqual(throughText(value), value)),
      SEEDED,
    );
  });

  it("include errors, and what the file system answers", () => {
    const error = Object.assign(new RangeError("far", { cause: 4 }), { code: "E_FAR" });
    assert.deepEqual([throughText(error), throughText(error).stack], [error, error.stack]);
    const folder = scratch({ "a/b": "" });
    assert.deepEqual(throughText(statSync(folder)).mtime, statSync(folder).mtime);
    assert.ok(throughText(readdirSync(folder, { withFileTypes: true }))[0].isDirectory());
  });

  it("are refused when nested without end, or of no known kind", () => {
    const ring = [];
    ring.push(ring, ring);
    assert.throws(() => encode(ring), /nested more than 64 deep/);
    assert.throws(
      () => decode(JSON.parse(`${"[".repeat(1e5)}${"]".repeat(1e5)}`)),
      /nested more than 64 deep/,
    );
    assert.throws(() => decode({ $hex: "0g" }), /not a valid \$hex/);
    assert.throws(() => decode({ $hexx: "00" }), /\$hexx is not a kind of value/);
  });
});

describe("a line", () => {
  it("reads as the event that it was written from", () => {
    fc.assert(
      fc.property(events, (event) => assert.deepEqual(parseEvent(formatEvent(event)), event)),
      SEEDED,
    );
  });

  it("is written again byte for byte, whatever the program's arguments", () => {
    const holds = (args) => {
      const line = `3 > f(${argumentText(args)})`;
      assert.doesNotMatch(line, /[\r\n]/);
      assert.equal(formatEvent(parseEvent(line)), line);
    };
    fc.assert(fc.property(fc.array(values, { maxLength: 3 }), holds), SEEDED);
  });

  it("is either read or called damaged, after any edit", () => {
    let damaged = 0;
    const holds = (event, at, typed) => {
      const line = formatEvent(event);
      try {
        parseEvent(line.slice(0, at % line.length) + typed + line.slice((at % line.length) + 1));
      } catch (error) {
        assert.ok(error instanceof Damage, error.stack);
        damaged++;
      }
    };
    fc.assert(fc.property(events, fc.nat(), fc.string({ maxLength: 2 }), holds), SEEDED);
    assert.ok(damaged > 100);
  });
});

describe("a file", () => {
  it("reads the same with a BOM, CRLF, blank lines, remarks and no last line end", () => {
    const gaps = fc.constantFrom("\n", "\r\n", " \t\r\n\r\n  ", "\n# why\n");
    const holds = (written, gap, opening, ending) => {
      const text = opening + [HEADING, ...written.map((event) => formatEvent(event))].join(gap) + ending;
      assert.deepEqual(readAll(text), { found: written, tornLine: undefined });
    };
    const property = fc.property(
      fc.array(events, { maxLength: 4 }),
      gaps,
      fc.constantFrom("", "\ufeff"),
      fc.constantFrom("", "\n"),
      holds,
    );
    fc.assert(property, { ...SEEDED, numRuns: 60 });
  });

  it("may be spaced freely, and have a line longer than a block", () => {
    const long = "é".repeat(100_000);
    assert.deepEqual(readAll(`${HEADING}\n5>f ( 1 ,"${long}" )=\t2\n`).found, [
      { time: 5, mark: ">", name: "f", args: [1, long], answer: ["=", 2] },
    ]);
  });

  it("loses only a last line that was cut short", () => {
    const { found, tornLine } = readAll(`${HEADING}\n1 > f()\n2 > g("unfini`);
    assert.deepEqual([found.length, tornLine], [1, 3]);
    assert.match(readAll(`${HEADING}\n2 > g("unfini\n1 > f()`).damage, /^2: its arguments never end/);
    assert.match(readAll(`${HEADING}\n1 > f()\nnonsense`).damage, /^3: this is not an event/);
  });

  it("is refused in another format or encoding, or with a line past the limit", () => {
    assert.match(readAll(`${HEADING}\r1 > f()\r`).damage, /^1: its lines end in CR alone/);
    assert.match(readAll("fuzzy-monkey capture 2\n").damage, /^1: its format is 2/);
    assert.match(readAll(Buffer.from(`${HEADING}\n`, "utf16le")).damage, /^1: this is not UTF-8/);
    assert.match(readAll(`${HEADING}\n`, MOST_LINE_BYTES * 8).damage, /^2: it is longer than 128MB/);
  });
});

it("a mismatch points at the first difference, however far in, and shows no control character", () => {
  const holds = (before, after) => {
    const [expected, actual, pointer] = contrast(`${before}A${after}`, `${before}B${after}`);
    assert.deepEqual([expected[pointer.length - 1], actual[pointer.length - 1]], ["A", "B"]);
    assert.doesNotMatch(expected, /(?!\t)\p{Cc}/u);
  };
  const text = fc.string({ unit: "binary-ascii", maxLength: 600, size: "max" });
  fc.assert(fc.property(text, text, holds), SEEDED);
});

it("a program that has moved is known by the folders that differ", () => {
  assert.deepEqual(movedFolders("/ci/work/src/app.js", "/home/ann/app/src/app.js"), [
    "/ci/work",
    "/home/ann/app",
  ]);
  assert.equal(movedFolders("/a/app.js", "/a/app.js"), undefined);
});
