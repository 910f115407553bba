import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import MarkdownIt from "markdown-it";
import { Screen } from "../../src/report/screen.js";
import { needsProgram } from "../support/available.js";
import { ESCAPED, hostileRun } from "../support/hostile-run.js";
import { monkey } from "../support/monkey.js";

let run;

before(async () => {
  run = await hostileRun();
});

test("log text stays text in every output", async () => {
  const reported = await monkey(0, ["report"], { cwd: run.cwd });
  const files = ["cluster.log", "evidence/0002-mine/cluster.log", "junit.xml", "report.html", "summary.md"];
  for (const text of [run.stdout, readFileSync(join(run.cwd, "hook.txt"), "utf8"), ...files.map(run.file)])
    assert.ok(text.includes(ESCAPED), text);
  for (const text of [
    run.output,
    reported.output,
    ...[...files, "summary.json", "journal.jsonl"].map(run.file),
  ])
    assert.doesNotMatch(text.replaceAll("\n", ""), /[\p{Cc}\u202e\uffff]/u);
});

test("junit.xml is well formed, with a case for each test", needsProgram("xmllint"), () => {
  const query =
    "concat(count(//testcase), ' ', //testsuite/@tests, ' ', //testsuite/@failures, ' ', //failure/@type, ' ', //failure/../@name)";
  const answer = execFileSync("xmllint", ["--xpath", query, "-"], {
    input: run.file("junit.xml"),
    encoding: "utf8",
  });
  assert.equal(answer.trim(), "3 3 2 oh-darn 2 mine");
});

test("summary.md renders no element of a log's making", () => {
  const html = new MarkdownIt({ html: true, linkify: true }).render(run.file("summary.md"));
  const tags = new Set([...html.matchAll(/<(\w+)/g)].map(([, tag]) => tag));
  assert.deepEqual([...tags].sort(), ["code", "details", "h2", "h3", "h4", "p", "pre", "summary"]);
  assert.match(html, /<h3>Distinct failures: 2<\/h3>[\s\S]*&lt;img src=x/);
});

test("report writes again just what the run wrote", async () => {
  const files = ["summary.json", "summary.md", "junit.xml", "report.html"];
  const written = files.map(run.file);
  for (const name of files) rmSync(join(run.cwd, "logs/latest", name));
  await monkey(0, ["report", "logs/latest"], { cwd: run.cwd });
  assert.deepEqual(files.map(run.file), written);
});

test("a terminal gets a status line under the others, cut to its width", () => {
  process.env.TERM = "xterm";
  process.env.NO_COLOR = "1";
  let written = "";
  const screen = new Screen({ isTTY: true, columns: 6, write: (text) => (written += text) });
  screen.show(() => "progress");
  screen.print("line");
  screen.show(undefined);
  assert.deepEqual(written.split("\r\x1b[2K"), ["", "progr", "line\nprogr", ""]);
});
