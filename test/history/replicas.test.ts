// Which nodes must show a write at the end of a test.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Refusals } from "../../src/run/workload/refusals.js";
import { runTests, testFile } from "../support/toy.js";

/**
 * n1 is the primary. From the end of the test, n2 has nothing, and gives the first answer. `reading` runs before each
 * of its reads, and `connecting` before each connection to it.
 */
async function failuresWith(status, { reading = "", connecting = "", ...workload }) {
  const client = `import { defineClient } from "fuzzy-monkey";
    const sets = {};
    let [asked, connections, behindAt] = [0, 0, 0];
    export default defineClient({ types: ["set"], options: {}, async connect({ node, refuse }) {
      if (node.name === "n2") { ${connecting} }
      const add = (key, value) => void (node.name === "n1" ? (sets[key] ??= []).push(value) : refuse("a replica"));
      const read = (key) => {
        if (!globalThis.isOver) return sets[key] ?? [];
        if (node.name === "n1") return behindAt || !${workload.follow} ? sets[key] ?? [] : refuse("n2 comes first");
        const behindMs = behindAt ? Date.now() - behindAt : -1;
        ${reading};
        if (key in sets) behindAt ||= Date.now();
        return [];
      };
      return { set: { add, read } };
    } });`;
  const workloads = [{ type: "set", client: "own", ...workload }];
  const keys = { nodes: 2, timeout: { default: "20s", audit: "4s" }, workloads };
  const files = testFile('await delay("d", "1s", "1s"); globalThis.isOver = true;');
  const run = await runTests(status, "mine", keys, { "clients/own.ts": client, ...files });
  return run.summary.failures.map(({ test, anomaly }) => `${test} ${anomaly}`);
}

test("a node that is behind need not catch up once it has stopped answering reads", async () => {
  const cases = [
    { reading: 'refuse("a replica")' },
    { reading: 'if (behindMs >= 0) refuse("deposed")', follow: true },
    { reading: 'if (behindMs >= 3000) refuse("deposed late")' },
  ];
  assert.deepEqual(await Promise.all(cases.map((one) => failuresWith(0, one))), [[], [], []]);
});

test("a node that is behind must catch up although it fails some reads, or turns clients away", async () => {
  const cases = [
    { reading: 'if (asked++ % 4 < 3) refuse("busy")', clients: 1 },
    { reading: 'if (behindMs >= 0 && asked++ % 2) refuse("busy")', follow: true },
    { connecting: 'if (connections++) throw new Error("too many connections");', clients: 8 },
  ];
  assert.deepEqual(
    await Promise.all(cases.map((one) => failuresWith(1, one))),
    cases.map(() => ["mine lost-write"]),
  );
});

test("reads of other keys show that a node answers, but do not keep it from using up its tries", () => {
  const refusals = new Refusals();
  const isExcused = [1, 2, 3, 4, 5].map(() => {
    const hasHadEnough = refusals.failed("n2", performance.now());
    assert.deepEqual(refusals.lasting(0), ["n2"]);
    refusals.answered("n2", false);
    assert.deepEqual(refusals.lasting(0), []);
    return hasHadEnough;
  });
  assert.deepEqual(isExcused, [false, false, false, false, true]);
});
