import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { MOST_AT_ONCE } from "../../src/backends/harness-limits.js";
import { prefixesOf } from "../../src/backends/linux/void-routes.js";
import { packageFile } from "../../src/base/package-files.js";
import { Faults } from "../../src/cluster/active-faults.js";
import { IterationDraws, SeededDraws } from "../../src/run/plan/draws.js";
import { needsNamespaces } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { runOwnTest } from "../support/toy.js";

const upTo = (count) => Array.from({ length: count }, (_, at) => at);
const addressOf = (number) => `10.77.${number >> 8}.${number & 255}`;

function numbersIn(prefix) {
  const [, , high, low, bits] = prefix.split(/[./]/).map(Number);
  const [first, size] = [256 * high + low, 2 ** (32 - bits)];
  assert.equal(first % size, 0, prefix);
  return upTo(size).map((at) => first + at);
}

test("prefixes hold just the addresses given", () => {
  const runs = fc.array(fc.tuple(fc.nat(600), fc.nat(70)), { maxLength: 8 });
  const holds = (given) => {
    const numbers = given.flatMap(([first, length]) => upTo(length).map((at) => first + at));
    assert.deepEqual(
      prefixesOf(numbers.map(addressOf)).flatMap(numbersIn),
      [...new Set(numbers)].sort((a, b) => a - b),
    );
  };
  fc.assert(fc.property(runs, holds), { seed: 1 });
});

test("an order has every node once, any can come first, and half of 1,000 takes few routes", () => {
  const orderOf = (count, seed) =>
    new IterationDraws(new SeededDraws(`${seed}`), 1).shuffle("order", upTo(count).map(addressOf));
  const holds = (count, seed) =>
    assert.deepEqual(orderOf(count, seed).sort(), upTo(count).map(addressOf).sort());
  fc.assert(fc.property(fc.nat(120), fc.nat(), holds), { seed: 1 });
  assert.equal(new Set(upTo(400).map((seed) => orderOf(40, seed)[0])).size, 40);
  for (const seed of upTo(10)) assert.ok(prefixesOf(orderOf(1000, seed).slice(0, 500)).length < 60);
});

test("faults that strike together change each machine once, and only so many at a time", async () => {
  let [calls, underWay, most] = [0, 0, 0];
  const cut = async () => {
    [calls, most] = [calls + 1, Math.max(most, ++underWay)];
    await new Promise(setImmediate);
    underWay--;
  };
  const hosts = upTo(100).map((at) => ({ name: `n${at}`, machine: { ip: addressOf(at), cut } }));
  const faults = new Faults(() => hosts, {});
  await Promise.all(
    hosts.map(({ name }) =>
      faults.add({ kind: "crash", nodes: [name], effects: { cuts: (a, b) => a === name || b === name } }),
    ),
  );
  assert.deepEqual([calls, most], [100, MOST_AT_ONCE]);
});

test("only so many nodes are audited at a time, and all of them are", async () => {
  const body = `let [asked, underWay, most] = [0, 0, 0];
    audit({ name: "count", expect: "all", run: async () => {
      [asked, most] = [asked + 1, Math.max(most, ++underWay)];
      await new Promise(setImmediate);
      if (--underWay === 0) console.log("asked", asked, "at most", most);
      return true;
    } });`;
  const run = await runOwnTest(0, body, { keys: { nodes: MOST_AT_ONCE + 2, timeout: "60s" } });
  assert.match(run.stdout, new RegExp(`^asked ${MOST_AT_ONCE + 2} at most ${MOST_AT_ONCE}$`, "m"));
});

test("a large cluster is cut by prefixes, and learns no neighbours", await needsNamespaces(), async () => {
  const body = `await network.partition([n]);
    const { stdout } = await n.exec("PATH=$PATH:/usr/sbin:/sbin; ip route | grep -c void0; ip neigh | grep -c PERMANENT");
    console.log("routes and neighbours", stdout.trim().split("\\n").join());`;
  const run = await runOwnTest(3, body, { keys: { nodes: 20, timeout: "60s" } });
  assert.match(run.stdout, /^routes and neighbours 5,19$/m);
});

test(
  "twenty nodes that watch each other are split in halves and meet again",
  await needsNamespaces(),
  async () => {
    const flags = "--nodes 20 --set beat=1000 --sequence halves --iterations 1 --seed 1".split(" ");
    const run = await monkey(0, ["run", packageFile("bench/light"), ...flags]);
    const lost = new Set(run.file("cluster.log").match(/n\d+ peer n\d+ lost/g));
    assert.ok(lost.size >= 2 * 10 * 10, `${lost.size}`);
  },
);

test("an audit whose questions had to wait is asked once more after its limit", async () => {
  const body = `const asked = new Set();
    audit({ name: "second time", expect: "all", timeout: "1ms", run: ({ node }) => asked.has(node.name) || !asked.add(node.name) });`;
  await runOwnTest(0, body, { keys: { nodes: MOST_AT_ONCE + 1, timeout: "60s" } });
});
