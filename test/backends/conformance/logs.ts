import assert from "node:assert/strict";
import { it } from "node:test";
import { until } from "../../support/monkey.js";
import { IDLE, LIMIT_MS } from "./kit.js";

/** A node's lines reach the log whole, in order, and under its name. */
export function logs(kit) {
  const { said, says, start, probe, nodeProgram } = kit;

  it("logs both outputs under the right node and life, with nothing of its own", async () => {
    await start(kit.n1, `echo "$GREETING"; echo '<2>two' >/dev/stderr; ${IDLE}`);
    await until(() => kit.lines.length === 2, "both lines");
    await kit.cluster.flush();
    const seen = kit.lines.map(({ node, life, stream, severity, message }) => [
      stream,
      node,
      life,
      severity,
      message,
    ]);
    assert.deepEqual(seen.sort(), [
      ["stderr", "n1", kit.n1.life, 6, "<2>two"],
      ["stdout", "n1", kit.n1.life, 6, "a 'b' $c"],
    ]);
  });

  it("has read all that was written once a flush returns", async () => {
    const { dir } = kit.n1.machine;
    await start(kit.n1, `seq 20000; seq 20000 >&2; touch '${dir}/done'; ${IDLE}`);
    await kit.n1.exec(`until test -e '${dir}/done'; do sleep 0.01; done`, LIMIT_MS);
    await kit.cluster.flush();
    const expected = Array.from({ length: 20_000 }, (_, at) => `${at + 1}`);
    for (const name of ["stdout", "stderr"]) {
      assert.deepEqual(
        kit.lines.filter(({ stream }) => stream === name).map(({ message }) => message),
        expected,
      );
    }
  });

  it("keeps a line whole that is written in two pieces around a flush", async () => {
    const { dir } = kit.n1.machine;
    await start(
      kit.n1,
      `printf ERR; touch '${dir}/a'; until test -e '${dir}/b'; do sleep 0.01; done; echo OR: x; ${IDLE}`,
    );
    await kit.n1.exec(`until test -e '${dir}/a'; do sleep 0.01; done`, LIMIT_MS);
    await kit.cluster.flush();
    await kit.n1.exec(`touch '${dir}/b'`, LIMIT_MS);
    await says(kit.n1, "ERROR: x");
    assert.deepEqual(said(kit.n1), ["ERROR: x"]);
  });

  it("keeps long lines, odd bytes, a look-alike of a marker and an unfinished last line", async () => {
    const fake = "fuzzy-monkey-marker-0123456789abcdef-0000000001";
    const long = `${nodeProgram} -e 'console.log("a" + "\\u00e9".repeat(30000))'`;
    await start(kit.n1, `${long}; printf 'a\\0<1>b\\n${fake}\\nlast'`);
    await until(() => kit.exits.length > 0, "the exit");
    assert.deepEqual(said(kit.n1), [`a${"é".repeat(30_000)}`, "a\0<1>b", fake, "last"]);
  });

  it("cuts a line over the limit, and keeps the next intact", async () => {
    await start(kit.n1, `${nodeProgram} -e 'console.log("x".repeat(3e6))'; echo next`);
    await until(() => kit.exits.length > 0, "the exit");
    assert.deepEqual(
      kit.lines.map(({ message, cut }) => [message.length, cut]),
      [
        [2 ** 20, true],
        [4, false],
      ],
    );
  });

  it("follows a log file through rotation and truncation, and to its end after a crash", async () => {
    await start(kit.n1, IDLE);
    const expected = [];
    for (const [command, ...lines] of [
      ["echo first >app.log", "first"],
      ["printf hal >>app.log"],
      ["echo f >>app.log", "half"],
      ["exec 3>>app.log; mv app.log old.log; echo late >&3; echo new >app.log", "late", "new"],
      ["echo later still >>old.log", "later still"],
      [": >app.log; echo truncated and longer >>app.log", "truncated and longer"],
      ["echo short >app.log", "short"],
      ["rm app.log; seq 3 >app.log", "1", "2", "3"],
    ]) {
      await kit.n1.exec(`cd '${kit.n1.machine.dir}'; ${command}`, LIMIT_MS);
      await kit.cluster.flush();
      expected.push(...lines);
      assert.deepEqual(said(kit.n1), expected, command);
    }
    await kit.n1.exec(
      `cd '${kit.n1.machine.dir}'; seq 50000 >>app.log; printf 'last words' >>app.log`,
      LIMIT_MS,
    );
    await kit.n1.crash();
    const { stream, app, life, message } = kit.lines.at(-1);
    assert.deepEqual(
      [stream, app, life, message, kit.lines.length],
      ["file", "app.log", kit.n1.life, "last words", expected.length + 50_001],
    );
  });

  it("reads a log file that each life writes anew, in the very same words", async () => {
    for (const count of [1, 2, 3]) {
      await start(kit.n1, `echo banner >'${kit.n1.machine.dir}/app.log'; ${IDLE}`);
      await until(() => said(kit.n1).length === count, "the banner");
      await kit.n1.crash();
    }
    assert.deepEqual(said(kit.n1), ["banner", "banner", "banner"]);
  });

  it("reads a node's own TCP forwarding, and counts what it sends over UDP as lost", async () => {
    await start(kit.n2, `${probe(kit.n2, "forward", ...kit.cluster.syslogAddress.split(":"))}; ${IDLE}`);
    await says(kit.n2, "by tcp");
    await until(
      () => kit.cluster.losses.take().some((loss) => /^n2 forwards syslog over UDP.* write @@/.test(loss)),
      "the loss",
    );
    assert.deepEqual(
      kit.lines.map(({ app, severity, message }) => [app, severity, message]),
      [["app", 4, "by tcp"]],
    );
  });
}
