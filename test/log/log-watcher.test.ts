import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { connect } from "node:net";
import { test } from "node:test";
import { LogWatcher, pattern } from "fuzzy-monkey";

test("watches a child's output", async () => {
  const log = new LogWatcher();
  const start = () =>
    log.read(spawn("sh", ["-c", "printf 'rea'; echo 'dy on 80'; echo peer n1 up"]).stdout, "web");
  const lines = await log.expect([pattern`peer ${"n1"} up`, { pattern: /^ready/g, nodes: ["web"] }], start);
  assert.deepEqual(
    lines.map(({ node, message }) => [node, message]),
    [
      ["web", "peer n1 up"],
      ["web", "ready on 80"],
    ],
  );
});

test("watches TCP syslog by host, program, severity and JSON field", async (t) => {
  const log = new LogWatcher({ defaultOhDarn: false });
  t.after(() => log.close());
  const port = await log.listen();
  const send = () => connect(port).end('<14>1 - h db - - - {"a":1}\n<11>1 - h db - - - {"a":1,"b":2}\n');
  const [line] = await log.expect(
    { fields: { a: "^1$" }, nodes: ["h"], program: "db", severity: "err" },
    send,
  );
  assert.equal(line.message, '{"a":1,"b":2}');
});

test("each failure has its kind and its evidence", async () => {
  const log = new LogWatcher({ ignore: ["harmless"] });
  const timeout = "20ms";
  log.write("ready");
  await assert.rejects(
    log.expect("ready", () => log.write("reading"), { timeout }),
    { kind: "missing", message: /nearest: .* reading/ },
  );
  await assert.rejects(
    log.expect(["a", "b"], () => log.write("b\na"), { timeout, strict: true }),
    { kind: "order" },
  );
  log.write("ERROR: harmless");
  log.check();
  await assert.rejects(
    log.expect("x", () => log.write("x\nERROR: disk")),
    { kind: "oh-darn", message: /ERROR: disk/ },
  );
  assert.throws(() => log.check(), { kind: "oh-darn" });
});

test("a failing action, a bad pattern and closing all reject at once", async () => {
  const log = new LogWatcher();
  await assert.rejects(
    log.expect("x", () => assert.fail("slip")),
    /slip/,
  );
  await assert.rejects(
    log.expect("(", () => {}),
    /not a valid regular expression/,
  );
  await assert.rejects(
    log.expect("x", () => log.close()),
    /closed/,
  );
  log.check();
});

test("what has been sent is read before a time-out, and before closing", async () => {
  const log = new LogWatcher();
  const port = await log.listen();
  const sendAndBlock = (text) =>
    execFileSync(process.execPath, ["-e", `net.connect(${port}).end("${text}\\n").unref()`]);
  await log.expect("^ready", () => sendAndBlock("<14>ready"), { timeout: "1ms" });
  sendAndBlock("<11>ERROR: last words");
  await log.close();
  assert.throws(() => log.check(), /last words/);
});
