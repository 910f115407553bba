import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { monkey } from "../support/monkey.js";
import { toy } from "../support/toy.js";

for (const [args, message] of [
  ["", /Commands:/],
  ["rnu", /"rnu" is not a command. Did you mean "run"/],
  ["run --iteratons 3", /--iteratons is not a flag. Did you mean "--iterations"/],
  ["run --iterations", /Not enough arguments following: iterations/],
  ["run --iterations 0", /--iterations must be a whole number from 1/],
  ["run --duration 8", /--duration is "8", which is not a duration/],
  ["run --backend dokcer", /Did you mean "docker"/],
  ["run --once --iterations 3", /--once and --iterations cannot be used together/],
  ["run --sequence stop,strat", /"strat" is not a test. Did you mean "start"/],
  ["run --sequence pause", /pause does not apply: the system has no peerLost signal/],
  ["run --only crsh", /matches no test. Did you mean "crash"/],
  ["run --skip *", /leave no test/],
  ["run --set bug", /write it as KEY=VALUE/],
  ["run demo --set bug=two-owner", /Did you mean "two-owners"/],
  ["run . extra", /"extra" is one argument too many/],
  ["run --out monkey.yaml/x", /cannot write the run to/],
  ["run --out /proc/none/x", /cannot write the run to/],
  ["list --nodes many", /--nodes must be a whole number/],
]) {
  test(`"${args}" is refused with status 2, and nothing is created`, async () => {
    const run = await monkey(2, args.split(" ").filter(Boolean), { cwd: toy() });
    assert.match(run.stderr, message);
    assert.ok(!existsSync(join(run.cwd, "logs")));
  });
}

test("--help and --version succeed", async () => {
  assert.match((await monkey(0, ["run", "--help"])).stdout, /--until-fail/);
  assert.match((await monkey(0, ["--version"])).stdout, /^\d+\.\d+\.\d+/);
});

test("list says what applies, and why the rest does not", async () => {
  const cwd = toy({
    signals: { peerLost: "lost {peer}" },
    audits: [{ name: "mine", run: "true", expect: "all" }],
  });
  const { stdout } = await monkey(0, ["list", "--json"], { cwd, env: { FUZZY_MONKEY_NAMESPACES: "off" } });
  const rows = Object.fromEntries(
    stdout
      .trim()
      .split("\n")
      .map((line) => [JSON.parse(line).name, JSON.parse(line)]),
  );
  assert.deepEqual(rows.pause, { name: "pause", type: "test", applies: true, reason: null });
  assert.deepEqual(rows.mine, { name: "mine", type: "audit", applies: true, reason: null });
  assert.equal(rows["crash-leader"].reason, "the system has no leader signal");
  assert.match(rows.isolate.reason, /needs the fault partition, but nodes share loopback/);
  assert.match(
    (await monkey(0, ["list", "--nodes", "2"], { cwd })).stdout,
    /restart +does not apply: no state of 2 nodes/,
  );
});

test("an engine that is not running gives status 3", async () => {
  const cwd = toy({ image: "any" });
  const run = await monkey(3, ["run"], { cwd, env: { DOCKER_HOST: `unix://${cwd}/none.sock` } });
  assert.match(run.stderr, /no Docker engine answers at unix:.*none.sock/);
  assert.equal(run.summary.verdict, "error");
});

test("a folder that holds a run is never overwritten", async () => {
  const cwd = toy();
  const first = await monkey(0, ["run", "--only", "restart", "--iterations", "1", "--out", "out"], { cwd });
  writeFileSync(join(cwd, "out", "cluster.log"), "precious");
  assert.match((await monkey(2, ["run", "--out", "out"], { cwd })).stderr, /already holds a run/);
  assert.equal(first.file("cluster.log"), "precious");
});
