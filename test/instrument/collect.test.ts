import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { upload } from "../../src/tools/instrument/collect/upload.js";
import { buildIdOf } from "../../src/triage/explain/feedback/build-id.js";
import { reportNames } from "../../src/triage/explain/feedback/folder.js";
import { endsWith, monkey, startListening, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { madeUpBuild, madeUpReport, reportsIn } from "./kit.js";

const build = madeUpBuild(20);
const report = madeUpReport(build, [true, false]);

async function serving(context, folder, ...flags) {
  const server = await startListening(["collect", "--reports", folder, ...flags]);
  context.after(() => server.child.kill("SIGKILL"));
  server.url = new URL(`http://127.0.0.1:${server.port}`);
  server.put = async (path, body, options = {}) => {
    const sending = request(new URL(path, server.url), { method: "PUT", agent: false, ...options });
    const [response] = await once(
      sending.end(typeof body === "string" ? body : JSON.stringify(body)),
      "response",
    );
    const text = (await response.toArray()).join("");
    sending.destroy();
    return `${response.statusCode} ${text.trim()}`;
  };
  return server;
}

test("the server takes a report only if it fits its build, and counts a resent one once", async (context) => {
  const folder = join(scratch(), "new/reports");
  const server = await serving(context, folder);
  const { put } = server;
  assert.match(server.stderr, /^listening on 127\.0\.0\.1:/);
  assert.match(await put("/v1/reports/a", report), new RegExp(`^409 .*"missing":\\["${build.id}"\\]`));
  assert.match(await put(`/v1/builds/${build.id}`, madeUpBuild(3).json), /^400 .*its id is/);
  assert.match(await put(`/v1/builds/${buildIdOf("{}")}`, "{}"), /^400 .*format: must be 1/);
  assert.match(await put(`/v1/builds/${build.id}`, build.json), /^201/);
  assert.match(await put("/v1/reports/a", report), /^201/);
  assert.match(await put("/v1/reports/a", { ...report, outcome: "fail" }), /^200/);
  for (const [body, complaint] of [
    ["{", /is not JSON/],
    [{ ...report, counts: { [build.id]: [40, 1] } }, /has a counter 40, but its build \w+ has only 40/],
    [{ ...report, counts: { [build.id]: [3, 1, 3, 1] } }, /must be rising counters/],
    [{ ...report, counts: { [build.id]: [3, -1] } }, /a count above 0/],
    [{ ...report, counts: { "../a": [] } }, /counts/],
    [{ ...report, values: [] }, /values/],
  ])
    assert.match(await put("/v1/reports/b", body), new RegExp(`^400 .*${complaint.source}`));
  assert.match(await put("/v1/reports/b", "", { headers: { "content-length": 16e6 + 1 } }), /^413 .*16 ?MB/);
  assert.match(await put("/v1/reports/b", report, { headers: { "transfer-encoding": "chunked" } }), /^411/);
  assert.match(await put("/v1/reports/b", report, { headers: { host: "other.test" } }), /^403/);
  assert.match(await put("/v1/reports/b", report, { method: "POST" }), /^405/);
  assert.match(await put("/v1/reports/..%2Fb", report), /^404/);
  assert.deepEqual(
    reportsIn(folder).map(({ name, outcome }) => [name, outcome]),
    [["a", "pass"]],
  );

  rmSync(folder, { recursive: true });
  assert.match(await put(`/v1/builds/${build.id}`, build.json), /^500/);
  server.child.kill("SIGTERM");
  assert.match((await endsWith(143, server)).stderr, /cannot store a build: ENOENT/);
});

test("another address needs a token, and a token is then asked of every upload", async (context) => {
  const refused = await monkey(2, ["collect", "--reports", "out", "--port", "0", "--host", "0.0.0.0"]);
  assert.match(refused.stderr, /needs --token/);
  assert.deepEqual(readdirSync(refused.cwd), []);
  const folder = scratch();
  const { url } = await serving(context, folder, "--token", "sesame");
  const send = (token) =>
    upload(
      { url, token },
      { id: "a", report, builds: { [build.id]: build.json } },
      AbortSignal.timeout(120_000),
    );
  for (const token of [undefined, "sesam"]) await assert.rejects(send(token), /401/);
  assert.deepEqual(reportNames(folder), []);
  await send("sesame");
  assert.deepEqual(reportNames(folder), ["a"]);
});

test("1,000 uploads at once, with the server killed half-way, lose no acknowledged report", async (context) => {
  const folder = scratch();
  const first = await serving(context, folder);
  await first.put(`/v1/builds/${build.id}`, build.json);
  const ids = Array.from({ length: 1000 }, (_, at) => `r${at}`);
  const send = ({ url }, id) => upload({ url }, { id, report, builds: {} }, AbortSignal.timeout(120_000));
  const acknowledged = [];
  const sendFirst = (id) =>
    send(first, id).then(() => acknowledged.push(id) === 500 && first.child.kill("SIGKILL"));
  await Promise.allSettled(ids.map(sendFirst));
  assert.ok(acknowledged.length >= 500);
  await first.ended;
  const stored = new Set(reportsIn(folder).map(({ name }) => name));
  assert.deepEqual(
    acknowledged.filter((id) => !stored.has(id)),
    [],
  );
  context.diagnostic(`${acknowledged.length} were acknowledged, and ${stored.size} are on disk`);

  writeFileSync(join(folder, ".00000000-0000-0000-0000-000000000000.part"), "{");
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
  const second = await serving(context, folder);
  await Promise.all(ids.map((id) => send(second, id)));
  assert.deepEqual(readdirSync(folder).sort(), ["builds", ...ids.map((id) => `${id}.json`)].sort());
});

test("a program whose server is down runs unharmed, and a later run sends its report", async (context) => {
  const [folder, state, cwd] = [
    scratch(),
    scratch(),
    scratch({ "app.js": "if (process.pid) console.log('hi'); process.exit(3)" }),
  ];
  const { port } = await serving(context, folder);
  // It holds the address while the server is "down", so that nothing else can take it.
  let mood = "hangs up";
  const door = createServer((asked, answer) => {
    if (mood === "hangs up") asked.socket.destroy();
    else if (mood === "is another program") answer.end("OK");
    else {
      const { url: path, method, headers } = asked;
      asked.pipe(
        request({ host: "127.0.0.1", port, path, method, headers }, (real) =>
          real.pipe(answer.writeHead(real.statusCode)),
        ),
      );
    }
  });
  await once(door.listen(0, "127.0.0.1"), "listening");
  context.after(() => door.close());
  const args = [
    "instrument",
    "--sample",
    "1",
    "--upload",
    `http://127.0.0.1:${door.address().port}`,
    "--",
    "node",
    "app.js",
  ];
  const run = () => monkey(3, args, { cwd, env: { XDG_STATE_HOME: state } });
  for (mood of ["hangs up", "is another program"]) {
    const { stdout, stderr } = await run();
    assert.equal(stdout, "hi\n");
    assert.match(stderr, /cannot send the report to http:.* It waits in /);
  }
  mood = "works";
  // A run sends for only so long, and leaves the rest to the next.
  let runs = 2;
  await until(async () => {
    await run();
    runs++;
    return !existsSync(join(state, "fuzzy-monkey"));
  }, "all reports to be sent");
  const counts = reportsIn(folder).map(({ words }) => words["app.js:1 process.pid is true"]);
  assert.deepEqual(counts, Array(runs).fill(1));
});
