import assert from "node:assert/strict";
import { connect } from "node:net";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { monkey, startListening, startMonkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

const LOG = 'ready\nstart db\n\x1b[32mstart\x1b[0m web\ngröße -> S_IDLE\n{"level":"info"}\ndone';
const watch = (status, args, log = LOG) =>
  monkey(status, ["watch", ...args], { cwd: scratch({ "a.log": log }) });

test("says which line met each pattern", async () => {
  const { stdout } = await watch(0, ["a.log", "--expect", "start", "start db"]);
  assert.equal(
    stdout,
    "met: /start/ by line 3: start web\nmet: /start db/ by line 2: start db\nPASSED: 6 lines read, 0 Oh Darn lines, 0 ignored\n",
  );
});

test("a log reads the same however it was saved", async () => {
  const args = ["a.log", "--expect", "^ready$", "^größe", "^done$"];
  const { stdout } = await watch(0, args);
  const [crlf, utf16] = [LOG.replaceAll("\n", "\r\n"), (text) => Buffer.from(text, "utf16le")];
  for (const log of [
    `\ufeff${crlf}\r\n`,

    utf16(`\ufeff${crlf}`),
    utf16(`\ufeff${LOG}`).swap16(),

    gzipSync(utf16(`\ufeff${LOG}`)),
    Buffer.concat([LOG.slice(0, 9), LOG.slice(9)].map((part) => gzipSync(part))),
  ]) {
    assert.equal((await watch(0, args, log)).stdout, stdout);
  }
});

test("patterns come through as written, wherever the file stands", async () => {
  await watch(0, ["--expect", "-> S_IDLE", "a.log", '--expect="level":"info"', "--strict"]);
  await watch(1, ["a.log", "--expect", '"ready"']);
  await watch(0, ["--expect", "ready", "--", "a.log"]);
  await watch(0, ["--strict", "a.log", "--oh-darn", "x", "a.log"]);
});

test("a missing line, a wrong order and an Oh Darn each give status 1", async () => {
  assert.match(
    (await watch(1, ["a.log", "--expect", "start dbx"])).stdout,
    /did not come before the end of a.log\n.*\n +nearest: line 2: start db\n/,
  );
  assert.match((await watch(1, ["a.log", "--strict", "--expect", "done", "ready"])).stdout, /^order: /);
  const late = `${LOG}\n${"filler\n".repeat(100_000)}Error: late`;
  assert.match(
    (await watch(1, ["a.log", "--expect", "ready"], late)).stdout,
    /oh-darn: line 100007: Error: late/,
  );
  assert.match(
    (await watch(0, ["a.log", "--expect", "ready", "--ignore", "late"], late)).stdout,
    /1 ignored/,
  );
  await watch(1, ["a.log", "--expect", "ready", "--oh-darn", "oops"], late);
  await watch(0, ["a.log", "--expect", "ready", "--oh-darn", "oops", "--no-default-oh-darn"], late);
  await watch(1, ["a.log", "--oh-darn", "web$"]);
  await watch(1, ["a.log", "--oh-darn", "ERROR"], Buffer.from("\ufeff启动启动\nERROR: x\n", "utf16le"));
  assert.match(
    (await watch(1, ["a.log", "--expect", "(a+)+\\1!b"], `ERROR: x\n!b${"a".repeat(99)}\n`)).stdout,
    /oh-darn: line 1/,
  );
});

test("a line over the limit is cut, which leaves no verdict, and the next is intact", async () => {
  const { stdout } = await watch(3, ["a.log", "--expect", "^x", "^next$"], `${"x".repeat(5e6)}\nnext\n`);
  assert.match(stdout, /line 1 \(cut at 1 MiB\)[\s\S]*line 2: next/);
});

test("reads standard input to its end, or until --timeout", async () => {
  for (const [args, input, status] of [
    [["-"], gzipSync(LOG), 0],
    [[], `${LOG}\npanic: x`, 1],
    [["--timeout", "300ms"], undefined, 1],
  ]) {
    const run = startMonkey(["watch", ...args, "--expect", "done"]);
    if (input) run.child.stdin.end(input);
    await run.ended;
    assert.equal(run.status, status, run.output);
  }
});

test("a port is read until the watch is met, or its time is up", async () => {
  for (const [sent, timeout, status] of [
    ["<13>1 - h a - - -  ready\n", "60s", 0],
    ["<131>ERROR: disk full\n<13>ready\n", "60s", 1],
    ["<2>ready\n", "60s", 1],
    ["<13>not ready\n", "2s", 1],
  ]) {
    const run = await startListening(["watch", "--expect", "^ready", "--timeout", timeout]);
    connect(run.port)
      .on("error", () => {})
      .write(sent);
    await run.ended;
    assert.equal(run.status, status, run.output);
  }
});

test("a pattern that backtracks gives its answer, or is stopped, and is named", async () => {
  const log = `${"a".repeat(100)}!\n`;
  assert.match(
    (await watch(1, ["a.log", "--expect", "^(\\w+\\s?)+$"], log)).stderr,
    /\^\(\\w\+\\s\?\)\+\$\/ may backtrack/,
  );
  assert.match(
    (await watch(3, ["a.log", "--expect", "^(\\w+\\s?)+\\1$"], log)).stderr,
    /backtracks without end/,
  );
});

for (const [args, message, log] of [
  ["a.log", /--expect is required/],
  ["a.log --expect", /--expect needs a pattern/],
  ["a.log --expect (", /--expect is not a valid regular expression: \/\(\//],
  ["b.log --expect a", /cannot read b.log: it does not exist/],
  [". --expect a", /it is a folder/],
  ["a.log --expect a --strict=1", /takes no value/],
  ["a.log --oh-darn a", /a.log is empty/, ""],
  ["a.log --oh-darn a", /not UTF-8 text/, Buffer.from("fd377a585a00", "hex")],
  ["a.log --oh-darn b", /not UTF-8 text/, Buffer.from(LOG, "utf16le")],
  ["a.log --expect a --port 1", /not both/],
  ["a.log --expect a --timeout 5", /not a duration/],
  ["a.log --expect ready", /gzip data is damaged/, gzipSync(LOG).subarray(0, 30)],
]) {
  test(`"${args}" is refused: ${message.source}`, async () => {
    assert.match((await watch(2, args.split(" "), log)).stderr, message);
  });
}

test("a trace under a warning is no Oh Darn, wherever in a large file it falls", async () => {
  const warning =
    "2031-01-05 10:00:00 WARN Store: retrying\njava.io.IOException: closed\n\tat Store.put(Store.java:1)\n";
  const text = Array.from({ length: 30_000 }, (_, at) => `${"INFO".padEnd(at % 50)}\n${warning}`).join("");
  await watch(0, ["a.log", "--expect", "retrying"], text);
  assert.match(
    (await watch(1, ["a.log", "--expect", "retrying"], text.replaceAll("WARN", "ERROR"))).stdout,
    / 30,000 Oh Darn lines/,
  );
});
