import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { UsageError } from "../../src/base/errors.js";
import { chooseSessions, loadSuite } from "../../src/tools/golden/file/load.js";
import { scratch } from "../support/scratch.js";
import { spec } from "./kit.js";

const SIDES = "reference: a {port}\ncandidate: b {port}\n";
const SESSION = "sessions:\n  - name: s\n    steps:\n      - send: x\n";
const withStep = (step, more = "") => `${SIDES}sessions:\n  - name: s\n    steps:\n      - ${step}\n${more}`;
const load = (text, files = {}) => loadSuite(join(scratch({ "g.yaml": text, ...files }), "g.yaml"));
const stepsOf = (steps, keys) =>
  loadSuite(spec({ sessions: [{ name: "s", steps, ...keys }] })).sessions[0].steps;

const BAD = [
  [SIDES, /g\.yaml:1: sessions is required/],
  [`${SIDES}sessions: []`, /sessions must hold a session/],
  [`${SIDES}mask: [a]\n${SESSION}`, /:3: mask is not a key of a golden file\. Did you mean "masks"\?/],
  [`${SIDES}masks: ['(']\n${SESSION}`, /:3: masks\[0\] is not a valid regular expression/],
  [`${SIDES}masks: [{ lines: a }]\n${SESSION}`, /needs one of pattern, drop and bytes/],
  [`${SIDES}masks: [{ drop: a, lines: b }]\n${SESSION}`, /lines goes only with pattern/],
  [`${SIDES}masks: [{ drop: a, sessions: t }]\n${SESSION}`, /names "t", which is not a session/],
  [
    `reference: a {prot}\n${SESSION}`,
    /:1: reference uses \{prot\}, which is not a placeholder\. Did you mean "port"\?/,
  ],
  [`reference: a\n${SESSION}`, /reference is not told its port/],
  [`reference: { port: 1 }\n${SESSION}`, /needs a start or an image/],
  [`reference: a {port} {config}\n${SESSION}`, /has no config for the reference/],
  [`${SIDES}config: "a\\nb"\n${SESSION}`, /config would never reach the reference/],
  [
    `reference: a {config}\nconfig: none.conf\n${SESSION}`,
    /:2: config is "none.conf", which does not exist\.$/,
  ],
  [`${SIDES}preamble: [{ send: a }]\n${SESSION}`, /preamble must end with until or drain/],
  [`${SIDES}preamble: [close, drain]\n${SESSION}`, /has no meaning in a preamble/],
  [`${SIDES}limit: 1GB\n${SESSION}`, /limit must be at most 64MiB/],
  [`${SIDES}${SESSION}  - { name: s, steps: [drain] }`, /:7: sessions\[1\]\.name is "s" again/],
  [withStep("send:"), /steps\[0\] does nothing/],
  [withStep("drian"), /Did you mean "drain"\?/],
  [withStep("send: JOIN #channel"), /:6: sessions\[0\]\.steps\[0\]\.send ends at the #/],
  [withStep("send: { hex: abc }"), /hex must be pairs of hexadecimal digits/],
  [withStep("send: { base64: 'a!' }"), /must be base64/],
  [withStep("send: { hex: '00', raw: a }"), /needs one of raw, hex and base64/],
  [withStep("until: ''"), /until must not be empty/],
  [withStep("until: { closed: false }"), /until needs one of/],
  [withStep("{ send: a, idle: 1s }"), /idle goes only with until/],
  [withStep("{ send: a, until: b, idle: 5 }"), /not a duration/],
  [withStep("send: a", "    clients: [al, bo]"), /client is required, as there are several/],
  [withStep("{ send: a, client: all }", "    clients: [al]"), /Did you mean "al"\?/],
  [withStep("send: a", "    clients: [al, al]"), /is "al" again/],
  [withStep("close\n      - send: a"), /comes after the client has closed/],
  [withStep("send: a\n      - connect: true"), /connected already/],
];

test("a bad file is refused with its place and the cause", () => {
  for (const [text, message] of BAD) assert.throws(() => load(text), { name: "UsageError", message }, text);
  assert.throws(() => loadSuite("no/such.yaml"), /no\/such\.yaml does not exist/);
  assert.throws(() => chooseSessions(load(SIDES + SESSION), ["t*"]), /has no session "t\*"/);
});

test("a file saved on Windows reads like a clean one", () => {
  const text = withStep("send: |\n          A\n          B\n        until: C   # a comment");
  const [clean, saved] = [text, `\ufeff\r\n${text.replaceAll("\n", "\r\n")}\r\n`].map(
    (one) => load(one).sessions,
  );
  assert.deepEqual(saved, clean);
  assert.equal(String(clean[0].steps[0].send), "A\r\nB\r\n");
});

test("text gets its line end, and other payloads are sent as they are", () => {
  const sent = (send, keys) => stepsOf([{ send }], keys)[0].send;
  assert.equal(String(sent("GET {tag}:{client}")), "GET {tag}:{client}\r\n");
  assert.equal(String(sent("I am {client}", { clients: ["al"], lineEnd: "lf" })), "I am al\n");
  assert.equal(String(sent("")), "\r\n");
  assert.equal(String(sent({ raw: "a\0\n" })), "a\0\n");
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 1 }).map(Buffer.from), (bytes) => {
      assert.deepEqual(sent({ hex: bytes.toString("hex").replace(/../g, "$& ") }), bytes);
      assert.deepEqual(sent({ base64: bytes.toString("base64") }), bytes);
    }),
    { seed: 8, numRuns: 100 },
  );
});

test("whatever stands for a step, it loads or is a usage error", () => {
  const key = fc.constantFrom("send", "until", "drain", "client", "close", "wait", "hex", "pattern", "bytes");
  const step = fc
    .jsonValue({ maxDepth: 2 })
    .chain((value) => fc.dictionary(key, fc.oneof(fc.constant(value), fc.dictionary(key, fc.string()))));
  fc.assert(
    fc.property(step, (one) => {
      try {
        return stepsOf([one]).length === 1;
      } catch (error) {
        return error instanceof UsageError;
      }
    }),
    { seed: 8, numRuns: 300 },
  );
});
