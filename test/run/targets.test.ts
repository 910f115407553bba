// Tests that are aimed at one role at a time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { monkey } from "../support/monkey.js";
import { IDLE, testFile, toy } from "../support/toy.js";

const ROLES = { db: { count: 3 }, store: { count: 1 }, cache: { count: 3 } };
const aimsOf = (run) =>
  run.iterations.map(({ test, role, targets }) => `${test} ${role} ${targets.join().replace(/\d/g, "")}`);
const ONCE = ["run", "--once", "--only", "restart", "--only", "stop"];

test("--once runs a test for each role that it applies to, and names the role that it spares, with the cure", async () => {
  const run = await monkey(0, ONCE, { cwd: toy({ roles: ROLES }) });
  assert.deepEqual(aimsOf(run), [
    "restart db db",
    "restart store store",
    "restart cache cache",
    "stop db db",
    "stop cache cache",
  ]);
  assert.match(
    run.stdout,
    /not run on store: stop \(no state of the role store \(1 node with quorum: majority\).*raise the count/,
  );
  const replay = await monkey(0, ["replay", "--out", "again"], { cwd: run.cwd });
  assert.deepEqual(aimsOf(replay), aimsOf(run));
});

test("the user chooses roles, by a flag or under bank", async () => {
  const cwd = toy({ roles: ROLES, bank: { stop: { roles: ["db"] } } });
  const run = await monkey(0, [...ONCE, "--role", "cache"], { cwd });
  assert.deepEqual(aimsOf(run), ["restart cache cache"]);
  assert.match(run.stdout, /not checked: faults that are aimed at the role db/);
  assert.match(
    (await monkey(2, ["run", "--role", "bd"], { cwd })).stderr,
    /--role bd is not a role that tests strike/,
  );
});

test("a test that one role lacks a key for still runs on the others", async () => {
  const roles = { db: { count: 3, rejoin: "true" }, cache: { count: 3 } };
  assert.match(
    (await monkey(0, ["list"], { cwd: toy({ roles }) })).stdout,
    /resync .*\(not on cache: the role cache has no rejoin key; add roles\.cache\.rejoin\)/,
  );
});

test("a test that turns out not to apply to one role goes on with the others", async () => {
  const body = 'if (n.role === "cache") audit({ name: "a", probe: "data", expect: "all" });';
  const cwd = toy({ roles: { db: { count: 1 }, cache: { count: 1 } } }, testFile(body, "eachRole: true,"));
  const run = await monkey(0, ["run", "--only", "mine", "--iterations", "12", "--seed", "1"], { cwd });
  assert.deepEqual([run.summary.passed, run.summary.skipped], [11, 1]);
  assert.match(run.stdout, /not run on cache: mine/);
});

test("a step whose draws name a node is aimed at that node's role", async () => {
  const steps = ["cache2", "store1", "db3"].map((victim) => ({ test: "restart", draws: { victim } }));
  const run = await monkey(0, ["run", "--only", "mine", "--once"], {
    cwd: toy({ roles: ROLES, tests: [{ name: "mine", steps }] }),
  });
  assert.deepEqual(run.iterations[0].targets, ["cache2", "store1", "db3"]);
});

test("roles that each define a leader have one each, and a second one in a role is a failure", async () => {
  const roles = (second) => ({
    db: { count: 2, quorum: 1, probes: { leader: `test {node} = db1 || ${second}` } },
    lock: {
      count: 2,
      quorum: 1,
      start: `echo ready; [ {node} = lock1 ] || echo leading; ${IDLE}`,
      signals: { leader: "leading" },
    },
  });
  const files = testFile('await pick("it", "leader");', 'eachRole: true, needs: ["leader"],');
  const args = ["run", "--once", "--only", "mine"];
  const run = await monkey(0, args, { cwd: toy({ roles: roles(false) }, files) });
  assert.deepEqual(
    run.iterations.flatMap(({ targets }) => targets),
    ["db1", "lock2"],
  );
  assert.match(
    run.stdout,
    /not checked:.* two leaders at once in the role lock \(add roles.lock.probes.leader\)/s,
  );
  assert.match(
    (await monkey(1, args, { cwd: toy({ roles: roles(true), overlap: "0s" }, files) })).stdout,
    /holds on db1, db2/,
  );
});
