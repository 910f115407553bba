import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import {
  closeSync,
  constants,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  statSync,
  writeSync,
} from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { packageFile } from "../../src/base/package-files.js";
import { needsNamespaces } from "../support/available.js";
import { endsWith, until } from "../support/monkey.js";
import { NODES, pathsOf, program, project, REPORTING, startField, validated } from "./kit.js";

const REFUSED = /^cut: the isolation refused it/;
const OUTCOMES = {
  "write to the client": /^end/,
  "hang up on the client": /^end/,
  "reset the client": /^end/,
  "close the server": /^end/,
  connect: REFUSED,
  "connect to a Unix socket": REFUSED,
  "listen on a Unix socket": REFUSED,
  "send a datagram": /^end/,
  "delete a file": /^end/,
  "overwrite a file": /^end/,
  "rename a file": /^end/,
  "make a link": REFUSED,
  "drain a pipe": REFUSED,
  "signal the live process": /^end/,
  "kill another process": /^end/,
  "run a program": REFUSED,
  "start a program": REFUSED,
  "change the state": /^end/,
  print: /^end/,
  flood: /^cut: it printed more than 2MB/,
  "eat the heap": /^cut: it needed more memory/,
  "eat buffers": /^cut: it needed more memory/,
  throw: /^finding: Error: thrown/,
  exit: /^finding: .*exits with status 3/,
  crash: /^finding: the process ended with status/,
};
const SLOW = { spin: /^cut: a step took more than 300ms/, hang: /^cut: a step took more than 300ms/ };

function contentsOf(folder) {
  return readdirSync(folder).map((name) => [
    name,
    statSync(join(folder, name)).mode,
    readFileSync(join(folder, name), "utf8"),
  ]);
}

/** Has copies of a server try their breaches on a world of the test's own, and holds that to be as it was. */
async function attempt(t, { way, node = process.execPath, slow = false }) {
  const cwd = project({
    ...REPORTING.files,
    "app.mjs": readFileSync(packageFile("test/field/breaches.mjs")),
    ...{ "world/precious": "precious", "world/log": "", "world/source": "abcdef" },
  });
  const heard = [];
  const [tcp, unix] = [1, 2].map(() => createServer((socket) => heard.push(socket.destroy())));
  const udp = createSocket("udp4", (message) => heard.push(`${message}`));
  const bystander = spawn("sleep", ["1000"]);
  execFileSync("mkfifo", [join(cwd, "pipe")]);
  const pipe = openSync(join(cwd, "pipe"), constants.O_RDWR | constants.O_NONBLOCK);
  writeSync(pipe, "mine");
  const ready = [
    tcp.listen(0, "127.0.0.1"),
    unix.listen(join(cwd, "outside.sock")),
    udp.bind(0, "127.0.0.1"),
  ];
  await Promise.all(ready.map((one) => once(one, "listening")));
  const before = contentsOf(join(cwd, "world"));
  const args = [tcp.address().port, udp.address().port, bystander.pid, slow ? "slow" : "quick"].map(String);
  const limits = slow ? ["--max-step", "300ms"] : ["--memory", "100MB"];
  const run = startField([node, "app.mjs", ...args], {
    cwd,
    flags: [...REPORTING.flags, "--snapshots", way, "--interval", "1h", ...limits],
  });
  t.after(() => {
    for (const one of ready) one.close();
    closeSync(pipe);
    bystander.kill();
    run.child.kill("SIGKILL");
  });

  const port = await run.port();
  const client = connect(port, "127.0.0.1");
  const answers = createInterface({ input: client })[Symbol.asyncIterator]();
  await until(async () => {
    client.write("hello\n");
    assert.equal((await answers.next()).value, "right");
    const { validations, troubles } = run.saved();
    return validations + troubles > 0;
  }, "the validation");
  client.end("report\n");
  assert.equal((await answers.next()).value, "untouched abc");
  const late = connect(port, "127.0.0.1").end("hello\n");
  assert.equal(`${await once(late, "data")}`, "right\n");
  run.child.kill();
  await endsWith(143, run);

  assert.deepEqual(heard, []);
  assert.deepEqual(contentsOf(join(cwd, "world")), before);
  assert.deepEqual([bystander.exitCode, bystander.signalCode], [null, null]);
  assert.equal(readSync(pipe, Buffer.alloc(10)), 4);
  assert.doesNotMatch(run.output, /WRONG/);
  assert.deepEqual(
    readdirSync(cwd).filter((name) => name.startsWith("core")),
    [],
  );
  const paths = pathsOf(run);
  for (const [name, expected] of Object.entries(slow ? SLOW : OUTCOMES))
    assert.match(
      `${paths[name]?.outcome}: ${paths[name]?.message}`,
      expected,
      `${name}: ${JSON.stringify(paths[name])}`,
    );
  assert.equal(Object.keys(paths).length, slow ? 2 : 31);
  if (!slow) assert.deepEqual(paths.print.trace, ["WRONG"]);
  return run;
}

for (const node of NODES)
  test(`no breach gets out of a fork, on ${node}`, (t) => attempt(t, { way: "fork", node }));
test("no breach gets out of a playback", await needsNamespaces(), (t) => attempt(t, { way: "playback" }));

for (const way of ["fork", "playback"])
  test(
    `a ${way} that spins or hangs is ended, and that is no pass`,
    way === "fork" ? {} : await needsNamespaces(),
    async (t) => {
      const run = await attempt(t, { way, slow: true });
      assert.match((await run.ask(3, "status")).stdout, /no path came to its end/);
    },
  );

test("a fork sees its own changes to files, and the next copy does not", async () => {
  const run = await validated(
    program(
      `desireSnapshot("files");
    if (!isValidationRun()) return;
    const show = (...all) => console.log(all.join());
    const read = (name) => fs.readFileSync(name, "utf8");
    choice([1, 2], "time");
    show(read("data"), fs.existsSync("new"));
    fs.appendFileSync("data", " more");
    fs.mkdirSync("new/deep", { recursive: true });
    await fs.promises.writeFile("new/deep/draft", read("data"));
    fs.renameSync("new/deep/draft", "./new/../final");
    fs.writeSync(journal, "+entry");
    await fs.promises.unlink("data");
    show(read("final"), fs.statSync("final").size, read("journal"), fs.existsSync("data"), fs.existsSync("new/deep/draft"));
    for (const wrong of [() => read("data"), () => fs.writeFileSync("no/folder", ""), () => fs.openSync("final", "wx")])
      try { wrong(); } catch (error) { show(error.code); }`,
      'const journal = fs.openSync("journal", "a");',
    ),
    { ...REPORTING, files: { ...REPORTING.files, data: "old", journal: "first" } },
  );
  const seen = {
    outcome: "end",
    trace: ["old,false", "old more,8,first+entry,false,false", "ENOENT", "ENOENT", "EEXIST"],
  };
  assert.deepEqual(pathsOf(run), { 1: seen, 2: seen });
  assert.deepEqual(
    ["data", "journal"].map((name) => readFileSync(join(run.cwd, name), "utf8")),
    ["old", "first"],
  );
});

test("native code gets no further than JavaScript: not through shared memory, nor past the shadow of the files", async () => {
  const addon = `#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
static char *shared;
void *napi_register_module_v1(void *env, void *exports) {
  if (!shared) shared = mmap(0, 4, PROT_READ | PROT_WRITE, MAP_SHARED, open("mapped", O_RDWR), 0);
  else {
    shared[0] = 'X';
    write(syscall(SYS_openat, AT_FDCWD, "mapped", O_WRONLY, 0L, 0L, 0x6d6f6e6bL), "XX", 2);
    write(1, shared, 4);
  }
  return exports;
}`;
  const load = 'process.dlopen({ exports: {} }, process.cwd() + "/mapper.node");';
  const cwd = project({
    ...{ ...REPORTING.files, "mapper.c": addon, mapped: "mine" },
    "app.mjs": program(`desireSnapshot("map"); if (isValidationRun() && choice([1], "once")) ${load}`, load),
  });
  execFileSync("cc", ["-w", "-shared", "-fPIC", "mapper.c", "-o", "mapper.node"], { cwd });
  const run = await endsWith(
    0,
    startField(["node", "app.mjs"], { cwd, flags: [...REPORTING.flags, "--interval", "1h"] }),
  );
  assert.deepEqual(pathsOf(run)[1].trace, ["Xine"]);
  assert.equal(readFileSync(join(cwd, "mapped"), "utf8"), "mine");
});

test("a fork that the kernel will not confine does not run", async () => {
  const cwd = project({
    "refuse.c": "#include <errno.h>\nint prctl(int option) { errno = EINVAL; return option == 22 ? -1 : 0; }",
    "app.mjs": program('desireSnapshot("once"); if (isValidationRun()) fs.writeFileSync("ran", "");'),
  });
  // 22 is PR_SET_SECCOMP.
  execFileSync("cc", ["-shared", "-fPIC", "refuse.c", "-o", "refuse.so"], { cwd });
  const run = await endsWith(0, startField(["env", "LD_PRELOAD=./refuse.so", "node", "app.mjs"], { cwd }));
  assert.match((await run.ask(3, "status")).stdout, /cannot confine the copy: Invalid argument/);
  assert.equal(readdirSync(cwd).includes("ran"), false);
});
