import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import {
  capturing,
  childrenOf,
  converse,
  fixture,
  runToEnd,
  startServer,
} from "../../bench/capture-subjects.js";
import { endsWith, startMonkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { captured, captureIn, command } from "./kit.js";

describe("playback of a daemon", { concurrency: 2 }, () => {
  const original = captureIn(scratch());
  const copy = () => captureIn(scratch({ "app.capture": original.text }));
  before(async () => {
    const server = await startServer(
      [...capturing(original.file), process.execPath, fixture("daemon.cjs")],
      original.cwd,
      { SAVE_MS: "1e6" },
    );
    await converse(server.ports[0], "share 4");
    await server.stop();
  });

  it("follows a capture that was edited by hand into an edge case", async () => {
    const life = copy();
    life.edit(
      /\d+ < conn1.data[\s\S]*/,
      '# Nobody has tried this.\n< conn1.data("share 0\\n")\n> process.crash("RangeError: Division by zero")\n> process.exit(1)\n',
    );
    assert.match(
      (await life.isStable()).stderr,
      /at answer .*daemon.cjs[\s\S]*the program crashed with RangeError: Division by zero/,
    );
  });

  it("says what the program goes on to where a capture stops", async () => {
    const life = copy();
    life.edit(/share 4[\s\S]*/, 'share 0\\n")\n');
    assert.match((await life.isStable()).stderr, /Past the end, it goes on to: > process.crash\("RangeError/);
  });

  it("takes a connection that was written by hand", async () => {
    const life = copy();
    const visit = [
      '< tcp1.connection("guest")',
      '< guest.error("ECONNRESET")',
      "> guest.close()",
      '> stdout.write("lost a client: ECONNRESET\\n")',
      "< guest.closed()",
    ];
    life.edit(/(?=^\d+ < tcp1.connection)/m, `${visit.join("\n")}\n`);
    assert.match((await life.play(0)).stdout, /lost a client: ECONNRESET/);
  });

  it("shows the first mismatch with its line and the program's stack, and ends the copy with it", async () => {
    const life = copy();
    life.edit("share 4", "share 5");
    const { stderr } = await life.play(1, "--out", "copy", "--quiet");
    assert.match(stderr, new RegExp(`^app.capture:${life.lineOf("conn1.write")}: `));
    assert.match(
      stderr,
      /expected {2}> conn1.write\("25\\n"\)\n {2}actual {4}> conn1.write\("20\\n"\)\n {28}\^\n[\s\S]*daemon.cjs:\d+/,
    );
    assert.doesNotMatch(stderr, /preload/);
    assert.match(readFileSync(join(life.cwd, "copy"), "utf8"), /> conn1.write\("20\\n"\)\n$/);
  });

  for (const [what, from, to, status, said] of [
    [
      "an output that never comes",
      "share 4\\n",
      "share 4",
      1,
      /conn1.write.*\n.*nothing: the program waits for its next input/,
    ],
    ["an input that nothing waits for", "conn1.data", "conn7.data", 1, /conn7.data.*\n.*has no conn7/],
    ["a signal that is not handled", '"SIGTERM"', '"SIGHUP"', 1, /SIGHUP.*\n.*does not handle that signal/],
    ["an event after the end", /$/, "> Math.random() = 1\n", 1, /Math.random.*\n.*the program has ended/],
    ["a lost quote", 'data("share', "data(share", 2, /:LINE: its arguments never end/],
    ["data that is no data", '"share 4\\n"', "4", 2, /:LINE: bytes are written as/],
    [
      "an input of no known kind",
      "conn1.data",
      "conn1.dta",
      2,
      /:LINE: conn1 has no input dta, only data, end/,
    ],
    [
      "an error of no known name",
      /data\("share.*/,
      'error("EOOPS")',
      2,
      /:LINE: "EOOPS" is not the name of a system error/,
    ],
    ["a damaged first event", '"args":[]', '"args":7', 2, /:2: process.start.args: /],
  ]) {
    it(`gives ${status} for ${what}`, async () => {
      const life = copy();
      life.edit(from, to);
      const { stderr } = await life.play(status, "--quiet");
      assert.match(stderr, new RegExp(said.source.replace("LINE", original.lineOf("conn1.data"))));
      assert.doesNotMatch(stderr, /^\s+at /m);
    });
  }

  it("opens no socket", async () => {
    const life = copy();
    // It hangs with its ports bound and a client connected, so there is time to look.
    life.edit("share 4", "hang");
    const run = startMonkey(["playback", "app.capture"], { cwd: life.cwd });
    await until(() => run.stdout.includes("listening"), "the daemon to listen");
    const [pid] = childrenOf(run.child.pid);
    const held = readdirSync(`/proc/${pid}/fd`)
      .filter((fd) => fd > 2)
      .map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
    run.child.kill("SIGINT");
    await endsWith(130, run);
    assert.ok(held.includes(life.file));
    assert.deepEqual(
      held.filter((what) => what.startsWith("socket")),
      [],
    );
  });

  it("stops under --inspect at the event that was asked for", async () => {
    const life = copy();
    const run = startMonkey(
      ["playback", "--inspect=0", "app.capture", "--stop-at", `${life.lineOf("conn1.write")}`],
      { cwd: life.cwd },
    );
    await until(() => /ws:\/\/127.0.0.1:\d+\/\S+\n/.test(run.stderr), "the debugger's address");
    const client = await runToEnd(
      [
        process.execPath,
        "--experimental-websocket",
        fixture("debugger.mjs"),
        /ws:\S+/.exec(run.stderr)[0],
        "line",
      ],
      life.cwd,
    );
    assert.equal(client.stdout, "share 4\n", client.stderr);
    assert.match((await endsWith(0, run)).stderr, /events matched/);
  });

  it("refuses bad usage", async () => {
    const { cwd } = copy();
    for (const [line, said] of [
      ["absent", /cannot read absent: there is no such file/],
      ["app.capture --out app.capture", /is the capture that is to be played/],
      ["app.capture --stop-at 3", /--stop-at needs --inspect/],
      ["app.capture --inspect --stop-at 9999", /the last event of app.capture is on line \d+/],
      ["app.capture --program absent.js", /--program absent.js: there is no such file/],
      [scratch(), /there is no capture in/],
    ])
      assert.match((await command(2, ["playback", ...line.split(" ")], cwd)).stderr, said);
  });
});

describe("playback", { concurrency: 2 }, () => {
  it("waits for no timer", async () => {
    const life = await captured('setTimeout(() => console.log("rung"), Number(process.env.MS))', {
      env: { MS: "1" },
    });
    life.edit('("MS") = "1"', '("MS") = "2000000000"');
    assert.match((await life.play(1)).stderr, /expected +> stdout.write\("rung/);
    life.edit(/\d+(?= < loop.timers)/, "2001000000");
    assert.equal((await life.isStable()).stdout, "rung\n");
  });

  it("gives 0 for a recorded crash, and 1 once the program crashes otherwise or not at all", async () => {
    const life = await captured('await null; setTimeout(() => Promise.reject(new TypeError("odd")))', {
      name: "app.mjs",
    });
    assert.equal(life.ran.status, 1);
    assert.match((await life.isStable()).stderr, /crashed with TypeError: odd/);
    life.rewrite('setTimeout(() => { throw new TypeError("even"); })');
    assert.match((await life.play(1)).stderr, /actual +> process.crash\("TypeError: even"\)/);
    life.rewrite("");
    await life.play(1);
  });

  it("gives 1 for a program that would not have ended, and 3 for one that hangs or dies unseen", async () => {
    const life = await captured("");
    life.rewrite("setInterval(() => {}, 1e6)");
    assert.match((await life.play(1)).stderr, /still has a timer running/);
    life.rewrite("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)");
    assert.match((await life.play(3, "--timeout", "1ms")).stderr, /still busy after 1ms/);
    life.rewrite('process._kill(0, "9")');
    assert.match((await life.play(3)).stderr, /SIGKILL.* before the playback had a verdict/);
  });

  it("gives variables in any order, but none that it does not have", async () => {
    const life = await captured("const { A, B, C } = process.env; console.log(A + B)", {
      env: { A: "a", B: "b" },
    });
    life.rewrite("const { B, A } = process.env; console.log(A + B)");
    await life.play(0);
    life.rewrite("const { A, B, D } = process.env; console.log(A + B)");
    assert.match((await life.play(1)).stderr, /actual +> env\("D"\)/);
  });

  it("follows a library that wraps process.emit to have the last word", async () => {
    const life = await captured(`const { emit } = process;
      process.emit = function (name, ...args) { const heard = emit.call(this, name, ...args); console.log("after", name); return heard; };`);
    assert.equal((await life.isStable()).stdout, "after beforeExit\nafter exit\n");
  });

  it("keeps the time zone that the program had", async () => {
    const life = await captured("console.log(new Date(0).getHours())", { env: { TZ: "Asia/Tokyo" } });
    assert.equal((await life.isStable()).stdout, "9\n");
  });

  it("plays a folder as a suite, also in a project that has moved", async () => {
    const source = 'console.log(require("node:fs").readFileSync(__dirname + "/word", "utf8"))';
    const life = await captured(source, { name: "src/app.cjs", files: { "src/word": "old" } });
    const moved = scratch({
      "src/app.cjs": source,
      "suite/notes.txt": "no capture",
      "suite/a/good.log": life.text,
    });
    rmSync(life.cwd, { recursive: true });
    assert.match(
      (await command(0, ["playback", "suite", "--out", "copies"], moved)).stdout,
      /1 capture: 1 matched, 0 did not\n$/,
    );
    const text = readFileSync(join(moved, "suite/a/good.log"), "utf8");
    assert.equal(readFileSync(join(moved, "copies/a/good.log"), "utf8"), text);
    writeFileSync(join(moved, "suite/damaged.capture"), "rubbish\n");
    assert.match(
      (await command(2, ["playback", "suite"], moved)).stdout,
      /damaged.capture:1: this is not a capture/,
    );
    writeFileSync(join(moved, "suite/bad.capture"), text.replace('= "old"', '= "new"'));
    assert.match(
      (await command(1, ["playback", "suite"], moved)).stdout,
      /3 captures: 1 matched, 1 did not, 1 could not be played\n$/,
    );
  });
});
