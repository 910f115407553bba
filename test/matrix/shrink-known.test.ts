import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { parse, stringify } from "yaml";
import { monkey } from "../support/monkey.js";
import { onRestart, toy } from "../support/toy.js";
import { lastLineOf, words } from "../triage/trap.js";

const known = [{ pattern: "stale", test: "restart", reason: "it follows a restart" }];

async function shrunkFrom(status, name, knownSince = known) {
  const cwd = toy({ start: onRestart("echo ERROR: stale"), aftermath: "0ms", known });
  await monkey(status, words(`run --sequence ${name} --iterations ${name.split(",").length} --out r`), {
    cwd,
  });
  const file = `${cwd}/monkey.yaml`;
  const description = parse(readFileSync(file, "utf8"));
  writeFileSync(file, stringify({ ...description, known: knownSince }));
  return lastLineOf(await monkey(0, words("shrink r --json"), { cwd }));
}

test("a new failure is not shrunk to a test in which it is known", async () => {
  const { sequence, command } = await shrunkFrom(1, "restart-one-by-one");
  assert.notDeepEqual(sequence, ["restart"]);
  assert.match(`${command}`, /--until-fail/);
});

test("a failure is still shrunk once it has been listed as known, even for a reason that was there before", async () => {
  const listed = { ...known[0], test: "restart-one-by-one" };
  const { failed } = await shrunkFrom(1, "restart-one-by-one,restart", [...known, listed]);
  assert.ok(failed > 0);
});

test("an entry that is only reworded, or that does not hold, excuses nothing more for shrink", async () => {
  const since = [
    { ...known[0], reason: "in other words" },
    { pattern: "stale", during: "partition", reason: "another" },
  ];
  assert.notDeepEqual((await shrunkFrom(1, "restart-one-by-one", since)).sequence, ["restart"]);
});

test("the command for a known failure ends, though that failure stops no loop", async () => {
  assert.match(`${(await shrunkFrom(3, "restart")).command}`, /--iterations 10/);
});
