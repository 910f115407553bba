import assert from "node:assert/strict";
import { Duplex } from "node:stream";
import { test } from "node:test";
import fc from "fast-check";
import type { ProcessTree } from "../../src/backends/local/hub/process-tree.js";
import { awaitRest } from "../../src/backends/local/hub/rest.js";
import { HIDDEN, visible } from "../../src/tools/golden/bytes.js";
import { rowsOf, showDiff } from "../../src/tools/golden/diff.js";
import { loadSuite } from "../../src/tools/golden/file/load.js";
import { maskSchema } from "../../src/tools/golden/file/mask-schema.js";
import { judgeCandidate, judgeReference } from "../../src/tools/golden/judge.js";
import { maskText } from "../../src/tools/golden/masks.js";
import { Conversation } from "../../src/tools/golden/talk/conversation.js";
import { seekerFor } from "../../src/tools/golden/talk/seeker.js";
import { spec } from "./kit.js";

const SEEDED = { seed: 8, numRuns: 300 };
const textOf = (...chars) => fc.string({ unit: fc.constantFrom(...chars), maxLength: 30 });
const anyBytes = fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes).toString("latin1"));
const masked = (text, ...masks) =>
  maskText(
    text,
    masks.map((mask) => maskSchema.parse(mask)),
  )
    .map((line) => line.text)
    .join("")
    .replaceAll(HIDDEN, "#");
const takeOf = (text, closed = false) => ({ reads: [{ step: 1, client: "", text, closed }] });
const sessionWith = (keys = {}) =>
  loadSuite(spec({ sessions: [{ name: "s", steps: [{ send: "x" }], ...keys }] })).sessions[0];

test("a read ends at the same byte however the stream is split", () => {
  const sentinel = textOf("a", "b", "\n").filter(({ length }) => length > 0 && length < 4);
  const until = fc.oneof(
    fc.record({ kind: fc.constant("sentinel"), bytes: sentinel.map(Buffer.from), exact: fc.boolean() }),
    fc.record({ kind: fc.constant("pattern"), regex: fc.constantFrom(/^a+$/, /b$/, /^$/, /ab/) }),
    fc.record({ kind: fc.constant("count"), count: fc.integer({ min: 1, max: 9 }) }),
  );
  const cutOf = (how, pieces) => {
    const seek = seekerFor(how);
    for (let count = 1; count <= pieces.length; count++) {
      const cut = seek(Buffer.from(pieces.slice(0, count).join("")), false);
      if (cut !== undefined) return cut;
    }
    return seek(Buffer.from(pieces.join("")), true);
  };
  fc.assert(
    fc.property(
      until,
      fc.array(textOf("a", "b", "\r", "\n").map((text) => text.slice(0, 3))),
      (how, pieces) => {
        assert.equal(cutOf(how, pieces), cutOf(how, [pieces.join("")]));
      },
    ),
    { ...SEEDED, numRuns: 2000 },
  );
  const line = { kind: "sentinel", bytes: Buffer.from("ab"), exact: false };
  assert.equal(cutOf(line, ["xa", "by\r", "\nz"]), 6);
  assert.equal(cutOf({ ...line, exact: true }, ["xa", "by\r\n"]), 3);
  assert.equal(cutOf(line, ["a\nb"]), undefined);
});

test("without masks, two transcripts pass only if they are the same bytes", () => {
  const session = sessionWith();
  const near = textOf("a", " ", "\r", "\n", "\xe9", "\0");
  fc.assert(
    fc.property(fc.oneof(anyBytes, near), fc.oneof(anyBytes, near), (one, other) => {
      assert.equal(judgeCandidate(session, takeOf(one), takeOf(one)).verdict, "pass");
      assert.equal(
        judgeCandidate(session, takeOf(one), takeOf(other)).verdict,
        one === other ? "pass" : "fail",
      );
    }),
    SEEDED,
  );
  assert.match(
    judgeCandidate(session, takeOf("a\n"), takeOf("a\n", true)).details.at(-1),
    /^\+ «connection closed»/,
  );
});

test("a mask replaces its matches in each line, and masks have no order", () => {
  const masks = ["\\d+", "a1", { drop: "^b" }, { pattern: "a", lines: "2" }, { bytes: "1\\na" }];
  fc.assert(
    fc.property(
      textOf("a", "b", "1", "2", "\r\n", "\n"),
      fc.shuffledSubarray(masks, { minLength: 5 }),
      (text, order) => {
        assert.equal(masked(text, "\\d+"), text.replace(/\d+/g, "#"));
        assert.equal(masked(text, ...order), masked(text, ...masks));
      },
    ),
    SEEDED,
  );
});

test("each form of mask hides just what it says", () => {
  assert.equal(masked("up 12\r\nid 12\r\n", { pattern: "\\d+$", lines: "^up" }), "up #\r\nid 12\r\n");
  assert.equal(masked("a\r\nNOTICE x\r\nb", { drop: "NOTICE" }), "a\r\nb");
  assert.equal(masked("\x01\n\xff\x02", { bytes: "(?<=^\\x01).{2}" }), "\x01#\x02");
  assert.equal(masked("caf\xc3\xa9 1\n", "(?<=café )\\d"), "caf\xc3\xa9 #\n");
  assert.equal(masked("123\n", "\\d", "x*"), "###\n");
});

test("a mask that backtracks without end is stopped", () => {
  assert.throws(() => masked(`a ${"a".repeat(60)}!\n`, "^a|(\\w+\\s?)+\\1$"), /backtracks without end/);
});

test("a server cannot pass by sending what a mask is shown as", () => {
  const session = sessionWith({ masks: "\\d+" });
  for (const text of ["«masked»", HIDDEN, ""]) {
    const forged = takeOf(`n ${Buffer.from(text).toString("latin1")}\n`);
    assert.equal(judgeCandidate(session, takeOf("n 1\n"), forged).verdict, "fail");
  }
});

test("a reference that shows nothing is invalid", () => {
  const whyNot = (text, keys) => judgeReference(sessionWith(keys), takeOf(text))?.message;
  assert.match(whyNot(""), /said nothing/);
  assert.match(whyNot("a\r\nb\r\n", { masks: ".+" }), /masks hide all/);
  assert.match(whyNot("a\r\n", { masks: { drop: "a" } }), /masks hide all/);
  assert.match(whyNot("a\r\nb\r\n", { sanity: ["^b", "c"] }), /sanity check \/c\/ does not match/);
  assert.equal(whyNot("a\r\n1\r\n", { sanity: "^1", masks: "1" }), undefined);
});

test("different bytes never look alike, and nothing acts on a terminal", () => {
  const tricky = textOf("\\", "r", "x", "2", "0", " ", "\r", "\n");
  fc.assert(
    fc.property(fc.oneof(anyBytes, tricky), (text) => {
      assert.match(visible(text), /^[ -~]*$/);
      const back = visible(text).replace(/\\(x..|.)/g, (_, code) =>
        code.length > 1 ? String.fromCharCode(Number(`0${code}`)) : JSON.parse(`"\\${code}"`),
      );
      assert.equal(back, text);
    }),
    SEEDED,
  );
  assert.deepEqual(showDiff(["a\r\n"], ["a \n"]), ["- a\\r\\n", "+ a\\x20\\n"]);
});

test("a diff holds both sides, and stays short", () => {
  const lines = fc.array(fc.constantFrom("a\n", "b\n", "c\n"));
  fc.assert(
    fc.property(lines, lines, (old, now) => {
      const without = (sign) => rowsOf(old, now).flatMap((row) => (row.sign === sign ? [] : row.text));
      assert.deepEqual([without("+"), without("-")], [old, now]);
    }),
    SEEDED,
  );
  const many = (word) => Array.from({ length: 50_000 }, (_, at) => `${word}${at}\n`);
  assert.ok(showDiff(many("a"), many("b")).length < 50);
  const [gone, come] = showDiff(
    [`${"x".repeat(9000)}A${"y".repeat(9000)}`],
    [`${"x".repeat(9000)}B${"y".repeat(9000)}`],
  );
  assert.match(gone, /^- «8960 bytes»x{40}Ay+«\d+ more»$/);
  assert.match(come, /x{40}By/);
});

test("the barrier holds until two looks in a row find every thread asleep, or its time is up", async () => {
  const looks = ["SR", "D", "SS", "RS", "SS", "SS", "never asked"];
  await awaitRest({ threadStates: () => [...looks.shift()] } as ProcessTree, 600_000);
  assert.deepEqual(looks, ["never asked"]);
  await awaitRest({ threadStates: () => ["R"] } as ProcessTree, 10);
});

/** Plays a script against a stream on which the next of these pieces comes each time that the server is seen to rest. */
async function heard(steps, pieces) {
  const socket = new Duplex({ read() {}, write: (_bytes, _encoding, done) => done() });
  const rest = async () => void (pieces.length > 0 && socket.push(pieces.shift()));
  const session = sessionWith({ steps, quiet: "1ms" });
  const { reads } = await new Conversation(session, { dial: async () => socket, rest }).hold();
  return reads.map(({ text }) => text).join("");
}

test("a quiet goes on while the server has work to do, and outlasts a gap in the middle of a line", async () => {
  assert.equal(await heard([{ send: "x" }], ["a\n", "b\n", "", "too late\n"]), "a\nb\n");
  assert.equal(await heard([{ send: "x" }], ["half", "", " a line\n"]), "half a line\n");
  assert.equal(await heard([{ send: "x", drain: true }], ["half", "", " a line\n", "", "next\n"]), "next\n");
});
