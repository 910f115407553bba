import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { race, TIMED_OUT } from "../../src/base/deadline.js";
import { needsProgram } from "../support/available.js";
import { monkey, startListening, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

const listen = (...flags) => startListening(["listen", "--json", ...flags]);

async function recordsOf(run) {
  await run.ended;
  assert.equal(run.status, 0, run.stderr);
  return run.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("prints records as JSON, and exits after --count", async () => {
  const run = await listen("--count", "3");
  connect(run.port)
    .on("error", () => {})
    .end(`<131>Jan  2 03:04:05 h app[1]: \x1b[31mred\nmore\n<6>${"x".repeat(2 ** 21)}\n<6>one too many\n`);
  const [{ time, ...first }, second, third, ...rest] = await recordsOf(run);
  assert.deepEqual(first, { host: "h", app: "app", severity: 3, message: "\x1b[31mred" });
  assert.deepEqual(
    [new Date(time).toISOString(), second.host, second.message, rest],
    [time, "h", "more", []],
  );
  assert.deepEqual(
    [third.host, third.app, third.truncated, third.message.length],
    ["127.0.0.1", null, true, 2 ** 20],
  );
});

test("prints plain text that a terminal cannot act on, warns of UDP, and ends on Ctrl-C", async () => {
  const run = await startListening(["listen"]);
  const udp = createSocket("udp4");
  udp.send("<13>Jan  2 03:04:05 db7 app: by udp", run.port, "127.0.0.1", () => udp.close());
  connect(run.port).end("<11>1 - h a\x1b - - - \x1b]0;title\x07\n");
  await until(
    () => run.stdout && /db7 forwards syslog over UDP/.test(run.stderr),
    "the record and the warning",
  );
  run.child.kill("SIGINT");
  await run.ended;
  assert.deepEqual([run.status, run.stdout.slice(25)], [130, "h <err> a\\x1b: \\x1b]0;title\\x07\n"]);
});

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");

test("receives over IPv6", { skip: !hasIpv6 && "there is no IPv6 loopback" }, async () => {
  for (const flags of [[], ["--host", "::1"]]) {
    const run = await listen("--count", "1", ...flags);
    connect(run.port, "::1").end("<13>six\n");
    assert.equal((await recordsOf(run))[0].host, "::1");
  }
});

test("a frame survives a silence, and what came before a reset is delivered", async () => {
  const run = await listen("--count", "4");
  const [silent, reset] = [connect(run.port), connect(run.port)];
  silent.write("<13>first\n<13>in two");
  reset.write("<13>whole\n99 <13>torn");
  await until(() => run.stdout.split("\n").length > 2, "the whole frames");
  reset.resetAndDestroy();
  await until(() => run.stdout.includes("torn"), "the torn frame");
  silent.end(" pieces\n");
  assert.deepEqual(
    (await recordsOf(run)).slice(2).map(({ message }) => message),
    ["torn", "in two pieces"],
  );
});

test("200 senders at once lose no line, and each keeps its order", async () => {
  const [senders, each] = [200, 500];
  const run = await listen("--count", `${senders * each}`);
  await Promise.all(
    Array.from({ length: senders }, async (_, id) => {
      const socket = connect(run.port).setNoDelay();
      const frames = Array.from({ length: each }, (_, at) => `<13>1 - h${id} a - - - ${at}`);
      const stream = frames.map((frame) => (id % 2 ? `${frame}\n` : `${frame.length} ${frame}`)).join("");
      for (let at = 0; at < stream.length; at += 997)
        await new Promise((sent) => socket.write(stream.slice(at, at + 997), sent));
      socket.on("error", () => {}).end();
    }),
  );
  const next = new Map();
  for (const { host, message } of await recordsOf(run)) {
    assert.equal(Number(message), next.get(host) ?? 0, host);
    next.set(host, Number(message) + 1);
  }
  assert.deepEqual([...next.values()], Array(senders).fill(each));
});

test("a flood is held back at its sender while nothing reads the output", async () => {
  const [batch, batches] = [`<13>${"x".repeat(1019)}\n`.repeat(1024), 48];
  const run = await listen("--count", `${1024 * batches}`);
  run.child.stdout.pause();
  const socket = connect(run.port);
  const sent = new Promise((resolve) => socket.end(batch.repeat(batches), resolve));
  assert.equal(await race(sent, 2000), TIMED_OUT);
  run.child.stdout.resume();
  assert.equal((await recordsOf(run)).length, 1024 * batches);
});

test("reads live logger in each of its forms", needsProgram("logger"), async () => {
  const forms = [
    ["--rfc3164"],
    ["--rfc5424"],
    ["--rfc3164", "--octet-count"],
    ["--rfc5424", "--octet-count", "--sd-id", "a@1", "--sd-param", 'b="c\\]"'],
  ];
  const run = await listen("--count", `${forms.length}`);
  for (const form of forms)
    execFileSync("logger", [
      "-T",
      "-n",
      "127.0.0.1",
      "-P",
      `${run.port}`,
      "-t",
      "app",
      "-p",
      "user.err",
      ...form,
      "[main] größe",
    ]);
  const records = (await recordsOf(run)).map(({ app, severity, message }) => [app, severity, message]);
  assert.deepEqual(
    records,
    forms.map(() => ["app", 3, "[main] größe"]),
  );
});

test("reads live rsyslog in each of its templates and framings", needsProgram("rsyslogd"), async (t) => {
  const templates = ["TraditionalForwardFormat", "ForwardFormat", "SyslogProtocol23Format"];
  const ways = templates.flatMap((name) =>
    ["traditional", "octet-counted"].map((framing) => `template="RSYSLOG_${name}" TCP_Framing="${framing}"`),
  );
  const run = await listen("--count", `${ways.length}`);
  const socket = join(scratch(), "log");
  const config = `module(load="imuxsock" SysSock.Use="off")\ninput(type="imuxsock" Socket="${socket}")\nif $programname == "app" then {
    ${ways.map((way) => `action(type="omfwd" protocol="tcp" target="127.0.0.1" port="${run.port}" ${way})`).join("\n")}\n}`;
  const file = join(scratch({ "r.conf": config }), "r.conf");
  const rsyslog = spawn("rsyslogd", ["-n", "-iNONE", "-f", file], {
    stdio: "ignore",
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  t.after(() => rsyslog.kill("SIGKILL") && once(rsyslog, "exit"));
  await until(() => existsSync(socket), "rsyslog");
  execFileSync("logger", ["-u", socket, "-t", "app", "-p", "user.warning", "ready \x1b[1mnow"]);
  const records = (await recordsOf(run)).map(({ app, severity, message }) => [app, severity, message]);
  assert.deepEqual(
    records,
    ways.map(() => ["app", 4, "ready #033[1mnow"]),
  );
});

test("a port that is taken or absurd gets a clear message", async () => {
  const run = await listen();
  assert.match((await monkey(3, ["listen", "--port", `${run.port}`])).stderr, /already in use/);
  run.child.kill();
  assert.match((await monkey(2, ["listen", "--port", "70000"])).stderr, /from 0 to 65535/);
  assert.match((await monkey(2, ["listen"])).stderr, /--port is required/);
});
