import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { LineWriter } from "../../src/log/line-writer.js";
import { ohDarnPatterns, WaryPatterns } from "../../src/log/oh-darn/rules.js";
import { LogRecord, MAX_RECORD_BYTES } from "../../src/log/record.js";
import { SyslogReceiver, unpadded } from "../../src/log/syslog/receiver.js";
import { logLine } from "../../src/log/text.js";
import { needsSharedData, SHARED_DATA } from "../support/available.js";
import { record, SEEDED } from "../support/records.js";

/** The records in a stream that arrives in pieces of exactly this size, which a real socket cannot promise. */
function recordsOf(stream, pieceSize = Number.POSITIVE_INFINITY) {
  const [bytes, server, socket, records] = [Buffer.from(stream), new EventEmitter(), new EventEmitter(), []];
  const message = (header, chunk, from, to) => {
    const { node, app, severity, lead, message, raw, cut } = new LogRecord(
      0,
      0,
      { ...header, node: header.host },
      chunk,
      unpadded(header, from),
      to,
    );
    records.push({ node, app, severity, lead, message, raw, cut });
  };
  new SyslogReceiver(server, () => ({ message }));
  server.emit("connection", socket);
  for (let at = 0; at < bytes.length; at += pieceSize)
    socket.emit("data", bytes.subarray(at, at + pieceSize));
  socket.emit("close");
  return records;
}

const messagesOf = (...args) => recordsOf(...args).map(({ message }) => message);
const isOhDarn = ({ raw, severity, lead }) =>
  new WaryPatterns(ohDarnPatterns([], true)).find(record(raw, { severity, lead })) !== undefined;

test("messages come out the same however they are framed and split", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab 1<>[]:é日🐒") }).map((rest) => `m${rest}`);
  const header = fc.constantFrom(
    "<13>1 - h app - - - ",
    '<13>1 - h app - - [a b="]"] ',
    "<13>Jan  2 03:04:05 h app[1]: ",
  );
  const counted = (frame) => `${Buffer.byteLength(frame)} ${frame}`;
  const framing = fc.constantFrom(
    ...["\n", "\r\n", "\0"].map((end) => (frame) => frame + end),
    counted,
    (frame) => counted(`${frame}\n`),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(header, text, framing)), fc.integer({ min: 1, max: 30 }), (sent, size) => {
      const stream = sent.map(([start, body, frame]) => frame(start + body)).join("");
      assert.deepEqual(
        messagesOf(stream, size),
        sent.map(([, body]) => body),
      );
    }),
    SEEDED,
  );
});

test("any bytes at all read the same however they are split, and no text is dropped", () => {
  const scraps = [
    "<",
    ">",
    "<13>",
    "<999>",
    "1 ",
    "5 ",
    "12",
    "0",
    " ",
    "- ",
    "- - - - - ",
    "[a",
    ' b="',
    "\\",
    '"',
    "]",
    "\n",
    "\r",
    "\0",
    "Jan  2 03:04:05 ",
    "h ",
    "app: ",
    "\x1b[",
    "\xff",
    "\xc3",
  ];
  const stream = fc.array(
    fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...scraps) }, fc.string({ maxLength: 3 })),
    { size: "large" },
  );
  fc.assert(
    fc.property(stream, fc.integer({ min: 1, max: 9 }), (parts, size) => {
      const bytes = Buffer.from(`${parts.join("")}\n! witness !`, "latin1");
      const records = recordsOf(bytes);
      assert.deepEqual(recordsOf(bytes, size), records);
      assert.match(records.map(({ lead = "", message }) => lead + message).join(""), /! witness !$/);
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test("a hostile header of the greatest size is read to its end", () => {
  for (const filler of ["[a", '[a b="\\', '[a b="c"', "[a]", "1", "a.", " ", "\x1b[1;", "\r"]) {
    for (const start of ["", "<13>", "<13>1 - h a - - ", "<13>1 - h a - - [a", "<13>Jan  2 03:04:05 "]) {
      assert.equal(
        messagesOf(`${start}${filler.repeat(MAX_RECORD_BYTES / filler.length)}x\n<13>next\n`, 65_536).at(-1),
        "next",
      );
    }
  }
  assert.equal(messagesOf(`<13>1 - h a - - [a${' b="\\\\"'.repeat(140_000)}] text\n`).at(-1), "text");
});

test("a line with no header continues the record before it", () => {
  const records = recordsOf("<131>Jan  2 03:04:05 h app: boom\n\tat Foo\n42 retries left\n7 <b>");
  const expected = ["boom", "\tat Foo", "42 retries left", "7 <b>"].map((message) => [
    "h",
    "app",
    3,
    message,
  ]);
  assert.deepEqual(
    records.map(({ node, app, severity, message }) => [node, app, severity, message]),
    expected,
  );
});

test("a record over the limit is cut and flagged, and the next is intact", () => {
  for (const size of [MAX_RECORD_BYTES, MAX_RECORD_BYTES + 1, 3 * MAX_RECORD_BYTES]) {
    const frame = `<13>${"x".repeat(size)}`;
    for (const framed of [`${frame}\n`, `${frame.length} ${frame}`]) {
      const records = recordsOf(`${framed}<13>next\n`, 65_536).map(({ message, cut }) => [
        message.length,
        cut,
      ]);
      assert.deepEqual(records, [
        [MAX_RECORD_BYTES, size > MAX_RECORD_BYTES],
        [4, false],
      ]);
    }
  }
});

for (const [frame, expected] of [
  [
    '<134>1 2030-01-02T03:04:05Z h app 1 - [a b="c\\]\\""][d] [main] hi',
    { severity: 6, node: "h", app: "app", message: "[main] hi" },
  ],
  ["<134>1 - h app 1 - - [main] hi", { message: "[main] hi" }],
  ["<134>1 - h app 1 - [not data]text", { message: "[not data]text" }],
  ["<134>1 - h app 1 - -5 degrees", { message: "-5 degrees" }],
  ["<134>1 - h app 1 - -  ready", { message: "ready" }],
  ["<134>1 - h app 1 - [meta]   indented", { message: "  indented" }],
  ["<134>1 - h app 1 - -", { app: "app", message: "" }],
  ["<3>1 - - - - - - \ufeffhi\r\n", { severity: 3, node: undefined, message: "hi" }],
  [
    "<28>Jan  2 03:04:05 h app[7]: \x1b[1;31mred\x1b[0m",
    { severity: 4, node: "h", app: "app", message: "red", raw: "\x1b[1;31mred\x1b[0m" },
  ],
  ["<28>Jan  2 03:04:05 h app: #033[31mred#033[0m#012", { message: "red#012" }],
  ["<30>2030-01-02T03:04:05.678+01:00 fe80::1 app: iso", { node: "fe80::1", app: "app", message: "iso" }],
  ["<30>Jan 12 03:04:05 app: no host", { node: undefined, app: "app", message: "no host" }],
  ["<30>Jan 12 03:04:05 h no tag", { node: "h", app: undefined, message: "no tag" }],
  ["<30>app[3]: no time", { app: "app", message: "no time" }],
  ["<131>ERROR: disk full", { severity: 3, app: undefined, message: "ERROR: disk full" }],
  ["<134>1 file copied", { message: "1 file copied" }],
  ["<999>text", { severity: 6, message: "<999>text" }],
  [Buffer.from("<13>caf\xe9 ok", "latin1"), { message: "caf\ufffd ok" }],
]) {
  test(`reads ${JSON.stringify(String(frame))}`, () => {
    const [parsed, ...more] = recordsOf(frame);
    for (const [key, value] of Object.entries(expected)) assert.equal(parsed[key], value, key);
    assert.deepEqual(more, []);
  });
}

test("parsing never hides an Oh Darn", () => {
  const times = ["Jan  2 03:04:05 ", "2030-01-02T03:04:05Z "].flatMap((time) => [
    `<134>${time}`,
    `<134>${time}h `,
  ]);
  for (const start of ["", "<134>", "<134>1 ", "<134>1 - h a - - - ", "<134>1 - h a - - ", ...times]) {
    for (const before of ["", "app: ", "app[1]: ", "[x] "]) {
      for (const text of [
        "ERROR: disk full",
        "[crit] x y",
        "Fatal: x",
        "\x1b[31mpanic\x1b[0m: x",
        "FATAL x",
      ]) {
        assert.ok(isOhDarn(recordsOf(start + before + text)[0]), JSON.stringify(start + before + text));
      }
    }
  }
});

test("nor does a header that is cut short, or words that look like one", () => {
  for (const [frame, regex = /error:/i] of [
    ["<131>2030-01-02T03:04:05.123Z\tERROR:\tdisk full"],
    ["<131>2030-01-02T03:04:05|ERROR:root:disk full"],
    ["<131>1 2030-01-02T03:04:05Z n1 app ERROR: disk full now"],
    ['<131>1 2030-01-02T03:04:05Z n1 app - - [ERROR: code="5"] disk full'],
    ["<131>Jan  2 03:04:05 fatal error: out of memory", /^fatal error/],
    ["<131>Jan  2 03:04:05 n1 ERROR: disk full", /^ERROR: disk/],
  ]) {
    const [{ raw, lead }] = recordsOf(frame);
    assert.ok(new WaryPatterns([{ regex }]).find(record(raw, { lead })), frame);
  }
});

test("severities 0 to 3 are Oh Darns by default, and 4 is not", () => {
  assert.deepEqual(
    [0, 3, 4].map((severity) => isOhDarn(record("text", { severity }))),
    [true, true, false],
  );
});

test("real senders' captures give what was sent, whole and byte by byte", needsSharedData, () => {
  const folder = join(SHARED_DATA, "syslog");
  const captures = readdirSync(folder).filter((name) => name.endsWith(".bin"));
  assert.ok(captures.length > 10);
  for (const name of captures) {
    const bytes = readFileSync(join(folder, name));
    const records = recordsOf(bytes);
    assert.deepEqual(recordsOf(bytes, 1), records, name);
    if (name.startsWith("pacemaker")) {
      assert.deepEqual([...new Set(records.map(({ node }) => node))].sort(), ["n1", "n2", "n3"]);
      continue;
    }
    const asked = readFileSync(join(folder, name.replace(".bin", ".jsonl")), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    for (const sent of asked.filter(({ message }) => message || !name.startsWith("logger"))) {
      const { node, app, severity, raw } = records.shift();
      // What the senders themselves do to a message: split it at LF, escape controls, or cut it short.
      const continued =
        sent.case === "newline" && !/\n|#012/.test(raw)
          ? records.splice(0, 2).map((line) => line.message)
          : [];
      const arrived = [raw, ...continued]
        .join("\n")
        .replace(/#(0\d\d)/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
      const wanted =
        sent.case === "long20k"
          ? sent.message.slice(0, Math.max(400, arrived.length - 1))
          : sent.message.replace(/\r$/, "");
      assert.equal(
        sent.case === "long20k" ? arrived.slice(0, wanted.length) : arrived.replace(/\r$/, ""),
        wanted,
        `${name} ${sent.case}`,
      );
      assert.equal(severity, sent.severity, `${name} ${sent.case}`);
      if (!name.startsWith("python"))
        assert.deepEqual([node, app], [sent.host, sent.app], `${name} ${sent.case}`);
    }
    assert.deepEqual(records, [], name);
  }
});

test("the quick way to write a record gives what the plain way gives", () => {
  const text = fc.oneof(
    fc.uint8Array({ maxLength: 12 }),
    fc.string({ unit: fc.constantFrom(..."ab ~\t\x7f\x1f#é", "#033[0m") }),
  );
  const texts = [
    ...fc.sample(text, { ...SEEDED, numRuns: 3000 }),
    ...Array.from({ length: 256 }, (_, byte) => [97, byte, 97, 97, 97]),
    "x".repeat(400_000),
  ];
  const records = texts.map((one, at) =>
    record(one, { node: `n${at % 11}`, app: ["é", undefined][at % 2], severity: at % 8 }),
  );
  let written = "";
  const writer = new LineWriter((bytes) => (written += bytes));
  for (const one of records) writer.record(one);
  writer.flush();
  assert.deepEqual(written.split("\n"), [...records.map(logLine), ""]);
});

test("a header gives back the names that were put in it", () => {
  const name = fc.string({ unit: fc.constantFrom(..."abn01é"), minLength: 1, maxLength: 9 });
  fc.assert(
    fc.property(name, name, (host, program) => {
      const [{ node, app }] = recordsOf(`<13>1 - ${host} ${program} - - -`);
      assert.deepEqual([node, app], [host, program]);
    }),
    { ...SEEDED, numRuns: 10_000 },
  );
});
