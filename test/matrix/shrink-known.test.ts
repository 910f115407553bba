import assert from "node:assert/strict";
import { test } from "node:test";
import { monkey } from "../support/monkey.js";
import { onRestart, toy } from "../support/toy.js";
import { lastLineOf, words } from "../triage/trap.js";

const known = [{ pattern: "stale", test: "restart", reason: "it follows a restart" }];

async function shrunkFrom(status, name) {
  const cwd = toy({ start: onRestart("echo ERROR: stale"), aftermath: "0ms", known });
  await monkey(status, words(`run --sequence ${name} --iterations 1 --out r`), { cwd });
  return lastLineOf(await monkey(0, words("shrink r --json"), { cwd }));
}

test("a new failure is not shrunk to a test in which it is known", async () => {
  const { sequence, command } = await shrunkFrom(1, "restart-one-by-one");
  assert.notDeepEqual(sequence, ["restart"]);
  assert.match(`${command}`, /--until-fail/);
});

test("the command for a known failure ends, though that failure stops no loop", async () => {
  assert.match(`${(await shrunkFrom(3, "restart")).command}`, /--iterations 10/);
});
