import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parse } from "yaml";
import { loadSuite } from "../../src/tools/golden/file/load.js";
import { judgeCandidate } from "../../src/tools/golden/judge.js";
import { proposalsYaml, propose } from "../../src/tools/golden/learn/proposals.js";
import { monkey } from "../support/monkey.js";
import { goldenFolder, server, spec } from "./kit.js";

const NOW = Date.UTC(2031, 2, 4, 5, 6, 7);
const takeOf = (texts) => ({
  reads: [texts].flat().map((text, at) => ({ step: at + 1, client: "", text, closed: false })),
});
const sessionWith = (masks = []) =>
  loadSuite(spec({ masks, sessions: [{ name: "s", steps: [{ send: "x" }, { send: "y" }] }] })).sessions[0];

/** Learns from these runs, and returns a test of whether a later one passes under the masks as they are printed. */
function learnt(runs, slow) {
  const proposals = propose([
    { session: sessionWith(), takes: runs.map(takeOf), slow: slow && takeOf(slow), time: NOW },
  ]);
  const session = sessionWith(parse(proposalsYaml(proposals)).masks);
  return (later) => judgeCandidate(session, takeOf(runs[0]), takeOf(later)).verdict === "pass";
}

test("what varied is hidden, and every other token still counts", () => {
  const word = fc.constantFrom("id", "age", "x", "7", "42", "a.b", "(", "$", "'", "\\", "caf\xc3\xa9", "*");
  const line = fc.tuple(
    fc.array(word, { minLength: 1, maxLength: 8 }),
    fc.constantFrom(" ", "=", ":"),
    fc.nat(),
  );
  fc.assert(
    fc.property(
      line,
      fc.uniqueArray(fc.nat(99_999), { minLength: 3, maxLength: 3 }),
      ([words, gap, place], [a, b, c]) => {
        const at = place % (words.length + 1);
        const form = (number, others = words) =>
          `ok\r\n${others.toSpliced(at, 0, `${number}`).join(gap)}\r\n`;
        const passes = learnt([form(a), form(b)]);
        assert.ok(passes(form(c)));
        assert.ok(!passes(form("text")));
        for (const [changed] of words.entries()) assert.ok(!passes(form(c, words.with(changed, "9"))));
      },
    ),
    { seed: 8, numRuns: 150 },
  );
});

test("a clock is masked whole, even where the runs agreed on it by chance", () => {
  for (const [now, later] of [
    ["Tue Mar 04 2031 at 05:06:07", "Wed Dec 31 2032 at 23:59:59"],
    ["Tue Mar  4 05:06:07 2031", "Wed Dec 31 23:59:59 2032"],
    ["Tuesday March 4 2031 -- 05:06", "Friday May 30 2032 -- 23:59"],
    ["Tue, 04 Mar 2031 05:06:07", "Wed, 31 Dec 2032 23:59:59"],
    ["2031-03-04T05:06:07.123Z", "2032-12-31T23:59:59.999Z"],
    ["05:06:07 Mar 04 2031", "23:59:59 Dec 31 2032"],
    [`${NOW / 1000}`, "2000000000"],
  ]) {
    const form = (time, built = "Mon Jan 02 2023 at 10:00:00") => `it is ${time} (UTC), built ${built}\r\n`;
    const passes = learnt([form(now), form(now)]);
    assert.ok(passes(form(later)), now);
    assert.ok(!passes(form(now, "Mon Jan 02 2023 at 10:00:01")), now);
  }
});

test("the slow run shows what counts seconds, and nothing else", () => {
  const passes = learnt(["idle 0\nkey here\n", "idle 0\nkey here\n"], "idle 1\nkey expired\n");
  assert.deepEqual(["idle 12\nkey here\n", "idle 0\nkey expired\n"].map(passes), [true, false]);
});

test("a bare number is masked in its own step alone, along with its length", () => {
  const passes = learnt([
    ["$6\r\n123456\r\n", "$2\r\n42\r\n"],
    ["$6\r\n654321\r\n", "$2\r\n42\r\n"],
  ]);
  assert.ok(passes(["$4\r\n1234\r\n", "$2\r\n42\r\n"]));
  assert.ok(!passes(["$6\r\n123456\r\n", "$2\r\n43\r\n"]));
});

test("a line that comes and goes is dropped, but a shuffled list is not hidden", () => {
  const passes = learnt(["a\nNOTICE split 1\nb\n", "a\nb\n"]);
  assert.deepEqual(["NOTICE split 22\na\nb\n", "a\nNOTICE other\nb\n"].map(passes), [true, false]);
  assert.ok(!learnt(["one\ntwo\n", "two\none\n"])("two\none\n"));
});

test("--learn prints masks that make the reference agree with itself", async () => {
  const sessions = [
    { name: "text", steps: [{ send: "token", until: "of" }] },
    { name: "binary", steps: [{ send: "blob", until: { bytes: 12 } }] },
  ];
  await monkey(1, ["golden"], { cwd: goldenFolder({ sessions }) });
  const { stdout } = await monkey(0, ["golden", "--learn", "--runs", "4"], {
    cwd: goldenFolder({ sessions }),
  });
  const { masks } = parse(stdout);
  assert.equal(masks.length, 3, stdout);
  assert.doesNotMatch(
    (await monkey(0, ["golden"], { cwd: goldenFolder({ sessions, masks }) })).stdout,
    /unused/,
  );
});

test("--learn learns nothing from an invalid session", async () => {
  const cwd = goldenFolder({ reference: server("mode=dies") });
  const { stdout, stderr } = await monkey(3, ["golden", "--learn", "--runs", "2"], { cwd });
  assert.deepEqual([stdout, /INVALID word/.test(stderr)], ["", true]);
  assert.match((await monkey(2, ["golden", "--learn", "--record"], { cwd })).stderr, /do not go together/);
});

test("a drop hides neither a steady line in another step nor a whole list", () => {
  const passes = learnt([
    ["ok\nNOTICE users 1\n", "NOTICE users 5\nend\n"],
    ["ok\n", "NOTICE users 5\nend\n"],
  ]);
  assert.deepEqual([passes(["ok\n", "NOTICE users 5\nend\n"]), passes(["ok\n", "end\n"])], [true, false]);
  assert.ok(!learnt(["member 1\nmember 2\nend\n", "member 1\nend\n"])("end\n"));
});

test("a line that is all varying numbers gets no mask, and a binary uptime gets one", () => {
  const numbers = (from) => `${Array.from({ length: 500 }, (_, at) => from + at).join(" ")}\n`;
  assert.ok(!learnt([numbers(0), numbers(1)])(numbers(2)));
  assert.ok(learnt(["up\0\0", "up\0\0"], "up\0\x01")("up\0\x07"));
});
