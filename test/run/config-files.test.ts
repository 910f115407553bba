import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { IDLE, testFile, toy } from "../support/toy.js";

const MINE = ["run", "--sequence", "mine", "--iterations", "1"];
const RESTART = "await n.stop(); await log.expect(signals.ready(n), () => n.start());";

test("templates are filled in at each start, belong to the node's user, and keep every character", async () => {
  const odd = `it's "$HOME" \`x\` \\n 100% {{braces}} é😀${"'".repeat(20_000)}`;
  const keys = {
    user: "daemon",
    files: { "conf/a.conf": "a.conf", id: { text: "{index}" }, kept: { text: "first", once: true } },
    start: `test -O conf/a.conf && echo ready $(cat id kept); echo changed | tee id >kept; ${IDLE}`,
  };
  const wanted = JSON.stringify(`name = n1\n${odd.replace("{{braces}}", "{braces}")}\n`);
  const body = `${RESTART} if ((await n.exec("cat conf/a.conf")).stdout !== ${wanted}) fail("the file differs");
    if ((await n.files()).map(({ path }) => path).join() !== "kept") fail("a template can be damaged");`;
  const run = await monkey(0, MINE, {
    cwd: toy(keys, { "a.conf": `\ufeffname = {node}\r\n${odd}\r\n`, ...testFile(body) }),
  });
  assert.deepEqual(run.file("cluster.log").match(/n1 ready.*/g), ["n1 ready 1first", "n1 ready 1changed"]);
});

test("a file at an absolute path is the node's alone", await needsNamespaces(), async () => {
  const keys = {
    files: { "/etc/monkey-test.conf": { text: "ready {node}\n" } },
    start: `cat /etc/monkey-test.conf; ${IDLE}`,
  };
  const run = await monkey(0, MINE, { cwd: toy(keys, testFile(RESTART)) });
  assert.deepEqual(
    new Set(run.file("cluster.log").match(/n\d ready n\d/g)),
    new Set(["n1 ready n1", "n2 ready n2", "n3 ready n3"]),
  );
  assert.equal(existsSync("/etc/monkey-test.conf"), false);
});

test("a mistake in a template is refused with its line", async () => {
  for (const [files, template, message] of [
    [
      ["a.conf"],
      "x\nport = {prot}\n",
      /a\.conf:2: this line uses \{prot\}, which is not a placeholder\. Did you mean "port"/,
    ],
    [["a.conf"], "name: { node }", /a\.conf:1: this line has \{ node \}, which is not filled in/],
    [["b.conf"], "", /monkey\.yaml:\d+: files names b\.conf, which is not a file/],
    [{ "../a": "a.conf" }, "", /must not have \. or \.\. in it/],
  ])
    assert.match(
      (await monkey(2, ["list"], { cwd: toy({ files }, { "a.conf": template }) })).stderr,
      message,
    );
});
