import assert from "node:assert/strict";
import { test } from "node:test";
import { assertGolden, golden } from "fuzzy-monkey/golden";
import { ASKS_WORD, changes, server, spec } from "./kit.js";

test("a server that sends byte by byte agrees with one that does not, in every kind of read", async () => {
  const steps = [
    { send: "echo one" },
    { send: "echo two words", until: "two" },
    { send: "echo 12345", until: /^\d+$/ },
    { send: "bytes 00ff0a80", until: { hex: "ff" } },
    { until: { bytes: 2 } },
    { send: { raw: "ec" } },
    { send: "ho login: x", until: { raw: "login: " } },
    { send: "quit", until: { closed: true } },
  ];
  const sanity = /^one\r\ntwo words\r\n12345\r\n\0\xff\n\x80login: x\r\nbye\r\n$/;
  const { sessions } = await assertGolden(
    spec({ candidate: server("mode=dribbles"), sessions: [{ name: "all", steps, sanity }] }),
  );
  assert.equal(sessions.length, 1);
});

test("a difference rejects with its step and its invisible bytes", async () => {
  const sessions = [{ name: "two", steps: [{ send: "echo a", until: "a" }, ...ASKS_WORD.steps] }];
  await assert.rejects(
    assertGolden(spec({ candidate: server("'word=hello\t\x1b '"), sessions })),
    (error) => {
      assert.equal(error.result.verdict, "fail");
      assert.match(error.message, /the candidate differs from the reference at step 2 \(send "word\\r\\n"\)/);
      assert.deepEqual(changes(error.result.sessions[0]), [
        "- word hello\\r\\n",
        "+ word hello\\t\\x1b\\x20\\r\\n",
      ]);
      return true;
    },
  );
});

test("what a candidate adds after the last sentinel is a difference", async () => {
  const { sessions } = await golden(spec({ candidate: server("extra=more") }));
  assert.deepEqual(changes(sessions[0]), ["+ more"]);
});

test("a last line with no sentinel is answered in full, however late", async () => {
  const sessions = [{ name: "late", steps: [{ send: "word" }], sanity: "hello" }];
  const verdicts = ["mode=slow", "mode=slow word=other"].map(
    async (options) =>
      (await golden(spec({ reference: server("mode=slow"), candidate: server(options), sessions }))).verdict,
  );
  assert.deepEqual(await Promise.all(verdicts), ["pass", "fail"]);
});

test("banners and drained input are left out, but what is relayed is compared", async () => {
  const { sessions } = await golden(
    spec({
      reference: server("'banner=old build'"),
      candidate: server("'banner=new build' word=other"),
      preamble: [{ send: "echo {client} is in", until: "{client}" }],
      sessions: [
        {
          name: "relay",
          clients: ["al", "bo", "cy"],
          steps: [
            { client: "al", send: "word", until: "word", drain: true },
            { client: "al", send: "tell news" },
            { client: "bo", until: "told" },
            { client: "cy", connect: true, send: "who", until: "here" },
          ],
          sanity: "told news\\r\\n3 here",
          masks: { pattern: "hello|other", steps: 1 },
        },
        {
          name: "drained",
          clients: ["al"],
          preamble: [{ until: { raw: "\r\n" } }],
          steps: [
            { send: "echo a\nword", until: "a" },
            { until: { raw: "word" } },
            "drain",
            { send: "echo b", until: "b" },
          ],
          sanity: "^a\\r\\nwordb\\r\\n",
        },
        { name: "one-shot", steps: [{ until: "build" }] },
      ],
    }),
  );
  assert.deepEqual(
    sessions.map(({ verdict }) => verdict),
    ["pass", "pass", "fail"],
    JSON.stringify(sessions),
  );
  assert.deepEqual(changes(sessions[2]), ["- old build\\r\\n", "+ new build\\r\\n"]);
});

test("a client can hang up and come back", async () => {
  const steps = [{ send: "echo a", until: "a" }, "close", { connect: true, send: "echo b", until: "b" }];
  const sessions = [{ name: "again", steps, sanity: "^hi\\r\\na\\r\\nhi\\r\\nb" }];
  const start = server("banner=hi");
  assert.equal((await golden(spec({ reference: start, candidate: start, sessions }))).verdict, "pass");
});

test("a mask holds only where it is meant to, and one that hides nothing is reported", async () => {
  const masks = [{ pattern: "hello|other", sessions: "masked" }, "never", { drop: "nor this" }];
  const sessions = [{ ...ASKS_WORD, name: "masked" }, ASKS_WORD];
  const result = await golden(spec({ candidate: server("word=other"), masks, sessions }));
  assert.deepEqual(
    result.sessions.map(({ verdict }) => verdict),
    ["pass", "fail"],
  );
  assert.deepEqual(result.unusedMasks, ["/never/", "drop /nor this/"]);
});

test("each session boots afresh, with its own arguments and configuration", async () => {
  const start = `cp {config} seen; ${server("{args} extra=")}`;
  const steps = [
    { send: "list .", until: "end" },
    { send: "write stain", until: "written" },
    { send: "file seen", until: "end" },
    ...ASKS_WORD.steps,
  ];
  const sessions = [
    { name: "plain", steps, sanity: ["^seen server.conf\\r", "^common {name} \\d+\\r", "word hello"] },
    {
      name: "own",
      steps,
      args: ["word=a 'b'"],
      config: "own\n",
      sanity: ["^seen server.conf\\r", "^own", "word a 'b'"],
    },
    { name: "apart", steps, args: { candidate: "word=new" } },
  ];
  const result = await golden(
    spec({ reference: start, candidate: start, config: "common {name} {port}\n", sessions }),
    { jobs: 1 },
  );
  assert.deepEqual(
    result.sessions.map(({ verdict }) => verdict),
    ["pass", "pass", "fail"],
    JSON.stringify(result),
  );
});

test("a session may expect the server to exit, and with which status", async () => {
  const steps = [...ASKS_WORD.steps, { send: "exit 4", until: { closed: true } }];
  const sessions = [
    { name: "right", steps, exits: 4 },
    { name: "wrong", steps, exits: 0 },
    { name: "unasked", steps },
  ];
  const [right, wrong, unasked] = (await golden(spec({ sessions }))).sessions;
  assert.equal(right.verdict, "pass");
  assert.match(wrong.message, /reference exited with status 4, where it should exit with status 0/);
  assert.match(unasked.message, /reference exited with status 4 in mid-session/);
});

test("bad options reject, and an aborted run is no pass", async () => {
  await assert.rejects(golden(spec(), { job: 1 }), /job is not an option\. Did you mean "jobs"\?/);
  await assert.rejects(golden(spec({ candidate: undefined })), /a candidate is required/);
  assert.equal((await golden(spec(), { signal: AbortSignal.abort() })).verdict, "interrupted");
});
