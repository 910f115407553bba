import assert from "node:assert/strict";
import { test } from "node:test";
import { needsNamespaces } from "../support/available.js";
import { monkey } from "../support/monkey.js";

const demo = (status, flags, options) => monkey(status, ["run", "demo", ...flags.split(" ")], options);

test("demo passes every test once, and at least 30 apply", await needsNamespaces(), async () => {
  const listed = (await monkey(0, ["list", "demo", "--json"])).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const names = listed.flatMap(({ type, applies, name }) =>
    type === "test" && applies ? `${name} pass` : [],
  );
  assert.ok(names.length >= 30);
  assert.deepEqual(
    (await demo(0, "--once --seed once")).iterations.map(({ test, verdict }) => `${test} ${verdict}`),
    names,
  );
});

test("five nodes pass a random run, and draw the same tests again whoever leads", async () => {
  const runs = await Promise.all([1, 2].map(() => demo(0, "--nodes 5 --iterations 15 --seed five")));
  const [first, second] = runs.map((run) => run.iterations.map(({ test }) => test));
  assert.deepEqual(first, second);
});
