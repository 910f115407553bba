import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, it } from "node:test";
import { capturing, converse, fixture, runToEnd, startServer } from "../../bench/capture-subjects.js";
import { packageFile } from "../../src/base/package-files.js";
import { intercept } from "../../src/tools/capture/index.js";
import { CAPTURE_PRELOAD } from "../../src/tools/capture/launch.js";
import { ORDERS_VARIABLE } from "../../src/tools/capture/orders.js";
import { requireOption } from "../../src/tools/inject/require-option.js";
import { until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { captured, captureIn, command } from "./kit.js";

const IMPORT = `const { intercept } = require("node:module").createRequire(${JSON.stringify(packageFile("x"))})("fuzzy-monkey/capture");`;

async function daemon() {
  const life = captureIn(scratch());
  const server = await startServer(
    [...capturing(life.file), process.execPath, fixture("daemon.cjs")],
    life.cwd,
    { SAVE_MS: "1e6" },
  );
  return { life, server, port: server.ports[0], pid: Number(/"pid":(\d+)/.exec(life.text)[1]) };
}

describe("capture", { concurrency: 2 }, () => {
  it("runs the program as it would run alone, with its arguments, input and status", async () => {
    const source = `process.stdin.pipe(process.stdout); process.exitCode = 5;
      console.error(process.argv.slice(2), process.env.NODE_OPTIONS, Object.keys(process.env).filter((name) => /ORDERS/.test(name)), new Error("here").stack.includes("preload"));`;
    const { ran } = await captured(source, {
      args: ["--help", "--out", "-h"],
      env: { NODE_OPTIONS: "--no-warnings" },
    });
    assert.deepEqual(ran, {
      status: 5,
      stdout: "some input\n",
      stderr: "[ '--help', '--out', '-h' ] --no-warnings [] false\n",
    });
  });

  it("holds only the variables that are read, and is for its owner alone", async () => {
    const life = await captured("Object.keys(process.env); console.log(process.env.WANTED)", {
      env: { WANTED: "yes", UNREAD: "hunter2" },
    });
    assert.doesNotMatch(life.text, /hunter2/);
    assert.equal((await life.isStable()).stdout, "yes\n");
    chmodSync(life.file, 0o644);
    await command(
      0,
      ["capture", "--out", life.file, "--", process.execPath, "-p", "Math.random()"],
      life.cwd,
    );
    await life.isStable();
    for (const file of [life.file, join(life.cwd, "copy")]) assert.equal(statSync(file).mode & 0o777, 0o600);
  });

  it("is whole up to the last answer after kill -9", async () => {
    const { life, server, port, pid } = await daemon();
    const nonce = (await converse(port, "nonce")).trim();
    process.kill(pid, "SIGKILL");
    assert.equal(await server.stop(0), 137);
    assert.ok(life.text.includes(`> conn1.write("${nonce}\\n")`));
    assert.match((await life.isStable()).stderr, /killed by SIGKILL/);
  });

  it("has the input that a program hangs on, and takes the program along when it is killed itself", async () => {
    const { life, server, port } = await daemon();
    connect(port, "127.0.0.1")
      .on("error", () => {})
      .end("hang\n");
    await until(() => life.text.endsWith('< conn1.data("hang\\n")\n'), "the input to be on record");
    // This ends only once the program has let go of its output.
    await server.stop("SIGKILL");
    assert.match((await life.isStable()).stderr, /does not come back from its last event/);
  });

  it("takes a crash where the program was killed for a mismatch", async () => {
    const life = await captured('console.log("up");');
    life.edit(/\d+ < process.idle[\s\S]*/, '< process.killed("SIGTERM")\n');
    await life.play(0);
    life.rewrite('console.log("up"); throw new Error("new");');
    assert.match((await life.play(1)).stderr, /expected +< process.killed[\s\S]*actual +> process.crash/);
  });

  it("keeps an earlier capture if nothing is captured in its place", async () => {
    const life = await captured("process.stdout.unref(); process.stdout._handle.setBlocking(true);");
    const { text } = life;
    assert.equal(life.ran.status, 0);
    assert.equal((await runToEnd([...capturing(life.file), "./no-such-node"], life.cwd)).status, 2);
    assert.equal(life.text, text);
  });

  it("ends in a gap when it can be written no further, and the program goes on", async () => {
    const life = captureIn(
      scratch({ "app.cjs": 'for (let i = 0; i < 5000; i++) Math.random(); console.log("done");' }),
    );
    const limited = ["sh", "-c", 'ulimit -f 32; exec "$0" app.cjs', process.execPath];
    const ran = await runToEnd([...capturing(life.file), ...limited], life.cwd);
    assert.deepEqual([ran.status, ran.stdout], [0, "done\n"], ran.stderr);
    assert.match((await life.play(3)).stderr, /once the disk was full/);
  });

  const GAPS = {
    "node:trace_events":
      'require("node:trace_events").createTracing({ categories: ["x"] }).enable(); fs.writeFileSync("made", "")',
    "the making of a key": 'require("node:crypto").createDiffieHellman(512); fs.writeFileSync("made", "")',
    "a child process": 'require("node:child_process").execSync("touch made")',
    "a worker thread":
      'new (require("node:worker_threads").Worker)(`require("fs").writeFileSync("made", "")`, { eval: true })',
    TLS: 'require("node:tls").connect({ path: "nobody" }).on("error", () => fs.writeFileSync("made", ""))',
    "fs.watch": 'fs.watch(".").close(); fs.writeFileSync("made", "")',
    "a callback from something unknown":
      'const native = process.binding("fs"); setTimeout(() => native.access(".", 0, native.kUsePromises).then(() => fs.writeFileSync("made", "")))',
    "a MessagePort":
      'const { port1, port2 } = new MessageChannel(); port1.once("message", () => fs.writeFileSync("made", "")); setTimeout(() => port2.postMessage(1))',
  };
  for (const [what, source] of Object.entries(GAPS)) {
    it(`names ${what}, which then works, and playback stops there with no verdict`, async () => {
      const life = await captured(`const fs = require("node:fs"); ${source}`);
      assert.equal(life.ran.status, 0);
      assert.ok(life.ran.stderr.includes(`cannot capture ${what}`), life.ran.stderr);
      assert.ok(existsSync(join(life.cwd, "made")));
      const elsewhere = scratch();
      life.edit(/"cwd":"[^"]*"/, `"cwd":${JSON.stringify(elsewhere)}`);
      assert.match(
        (await life.play(3)).stderr,
        new RegExp(`^app.capture:${life.lineOf("> gap(")}: .*could not be captured: ${what}`),
      );
      assert.ok(!existsSync(join(elsewhere, "made")));
    });
  }

  it("names a native addon, and plays on past it", async () => {
    const life = await captured('try { require("./clock.node"); } catch ({ code }) { console.log(code); }', {
      files: { "clock.node": "" },
    });
    assert.match(life.ran.stderr, /cannot capture what the native addon clock.node does/);
    assert.equal((await life.isStable()).stdout, "ERR_DLOPEN_FAILED\n");
  });

  it("ends a life's capture with a gap at its limit", async () => {
    const cwd = scratch();
    const orders = { mode: "life", stem: join(cwd, "app"), limitBytes: 5000, here: ["", ""] };
    const program = [process.execPath, "-e", "for (let i = 0; i < 1e4; i++) Math.random()"];
    const { stderr } = await runToEnd(program, cwd, {
      [ORDERS_VARIABLE]: JSON.stringify(orders),
      NODE_OPTIONS: requireOption(packageFile("dist", CAPTURE_PRELOAD.bundle)),
    });
    assert.match(stderr, /cannot capture more than 5kB of one life/);
    const life = captureIn(cwd);
    assert.ok(life.text.length < 5200);
    await life.play(3);
  });

  it("says so when the file cannot grow, and lets the program go on", async () => {
    const cwd = scratch();
    const program = [
      process.execPath,
      "-e",
      'process.on("SIGXFSZ", () => {}); for (let i = 0; i < 1e4; i++) Math.random(); console.log("done")',
    ];
    const ran = await runToEnd(
      ["sh", "-c", 'ulimit -f 16; exec "$@"', "sh", ...capturing("app.capture"), ...program],
      cwd,
    );
    assert.deepEqual([ran.status, ran.stdout], [0, "done\n"]);
    assert.match(ran.stderr, /^fuzzy-monkey capture: cannot write the capture.*EFBIG[^\n]*\n$/);
  });

  it("refuses bad usage, spares other files, and leaves no empty capture", async () => {
    const cwd = scratch({ "app.js": "1" });
    for (const [status, line, said] of [
      [2, "-- node app.js", /needs --out/],
      [2, "--out x", /needs a program/],
      [2, "--out x node app.js", /put -- before the program/],
      [2, "--out app.js -- node app.js", /cannot write app.js: it exists, and is not a capture/],
      [2, "--out x -- ./absent", /cannot run .\/absent: there is no such program/],
      [3, "--out x -- true", /nothing was captured: true ran no Node.js program/],
    ])
      assert.match((await command(status, ["capture", ...line.split(" ")], cwd)).stderr, said);
    assert.deepEqual([readFileSync(join(cwd, "app.js"), "utf8"), existsSync(join(cwd, "x"))], ["1", false]);
  });
});

describe("intercept", { concurrency: 2 }, () => {
  it("records results, errors, promises and callbacks, and a playback calls none of the functions", async () => {
    const life = await captured(`${IMPORT}
      const { execSync } = require("node:child_process");
      const sample = intercept("refclock", (unit) => [unit, String(execSync("echo $$; echo >>calls"))]);
      const adjust = intercept("adjtime", (ppm) => { throw new RangeError(ppm + " is too much"); });
      const later = intercept("later", async () => { await require("node:timers/promises").setTimeout(2); return require("node:fs/promises").stat("calls"); });
      const pulses = intercept("pps", (each) => void setTimeout(() => { each(Date.now()); each(Math.random()); }));
      console.log(sample(1));
      try { adjust(500); } catch (error) { console.log(error); }
      later().then(({ mtimeMs }) => console.log(mtimeMs));
      pulses(console.log);`);
    assert.deepEqual([life.ran.status, life.ran.stderr], [0, ""]);
    assert.equal(life.text.match(/< callback1.call/g).length, 2);
    writeFileSync(join(life.cwd, "calls"), "");
    assert.equal((await life.isStable()).stdout, life.ran.stdout);
    assert.equal(readFileSync(join(life.cwd, "calls"), "utf8"), "");
    life.edit("adjtime(500)", "adjtime(400)");
    assert.match(
      (await life.play(1)).stderr,
      /expected +> intercept.adjtime\(400\)\n +actual +> intercept.adjtime\(500\)/,
    );
  });

  it("names a result that cannot go on record", async () => {
    const life = await captured(
      `${IMPORT} console.log(intercept("ring", () => { const ring = []; ring.push(ring); return ring; })().length)`,
    );
    assert.equal(life.ran.stdout, "1\n");
    assert.match(life.ran.stderr, /cannot capture intercept.ring, where a value is nested/);
    await life.play(3);
  });

  it("changes nothing in a program that is not captured, and wants a name", () => {
    assert.equal(intercept("max", Math.max), Math.max);
    assert.throws(() => intercept("two words", Math.max), /"two words" is no name/);
  });
});
