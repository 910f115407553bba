import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { before, test } from "node:test";
import { Screen } from "../../src/report/screen.js";
import { needsProgram } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { IDLE, toy } from "../support/toy.js";

const HOSTILE = String.raw`ERROR: </pre><script>x</script> ]]> & \001 \033]0;title\007 \377 \302\233`;
let run;

before(async () => {
  const start = `test -e {dir}/old && printf '${HOSTILE}\\n'; touch {dir}/old; echo ready; ${IDLE}`;
  run = await monkey(1, ["run", "--sequence", "stop,start", "--iterations", "2"], {
    cwd: toy({ name: "<a>", start }),
  });
});

test("log text stays text in every output", () => {
  for (const text of [run.stdout, ...["cluster.log", "junit.xml", "report.html"].map(run.file)]) {
    assert.match(text, /\\x01 \\x1b\]0;title\\x07 \ufffd \\x9b/);
  }
  assert.doesNotMatch(run.file("report.html"), /<script>|<a>/);
  assert.match(run.file("report.html"), /<h1 class="fail">[\s\S]*&lt;script&gt;/);
});

test("junit.xml is well formed, with a case for each test", needsProgram("xmllint"), () => {
  const query =
    "concat(count(//testcase), ' ', //testsuite/@failures, ' ', //failure/@type, ' ', //failure/../@name)";
  const answer = execFileSync("xmllint", ["--xpath", query, "-"], {
    input: run.file("junit.xml"),
    encoding: "utf8",
  });
  assert.equal(answer.trim(), "2 1 oh-darn 2 start");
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
