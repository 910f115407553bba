// A printed command, or a shrunk test, brings about the very failure that it was given for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { monkey } from "../support/monkey.js";
import { IDLE, onRestart, toy } from "../support/toy.js";
import { lastLineOf, words } from "./trap.js";

test("a real failure is shrunk and explained apart from a known one with the same signature", async () => {
  const known = [{ pattern: "stale", during: "kill", reason: "it follows each kill" }];
  const cwd = toy({ start: onRestart("echo ERROR: stale"), aftermath: "0ms", known });
  await monkey(1, words("run --sequence kill,kill,restart,kill --iterations 4 --out r"), { cwd });
  const shrunk = async (number) =>
    lastLineOf(await monkey(0, words(`shrink r --json --failure ${number}`), { cwd })).sequence;
  assert.deepEqual([await shrunk(1), await shrunk(2)], [["restart"], ["kill"]]);
  const { stdout } = await monkey(0, words("explain r"), { cwd });
  assert.match(
    stdout,
    /^1\. oh-darn: .*\n.* 1 failing test and.*^2\. known oh-darn: .* 3 failing tests and/ms,
  );
  await monkey(1, words("replay r --out again"), { cwd });
  assert.match(
    (await monkey(0, words("explain r again"), { cwd })).stdout,
    /^left out, .*: 1 replay\n1\. .*\n.* 1 failing test/,
  );
  assert.match(
    (await monkey(0, words("report r --export 1"), { cwd })).stdout,
    /was found: `+ ?restart fails/,
  );
});

test("a failure in a rebuild is repeated, and exported, with the settings that the rebuild drew", async () => {
  const cwd = toy({
    start: `[ {mode} = good ] || echo ERROR: bad mode; echo ready; ${IDLE}`,
    settings: { mode: { values: ["good", "bad"], draw: "boot" } },
    bank: { hiccup: { rebuildAfter: true } },
  });
  const run = await monkey(1, words("run --only hiccup --iterations 30 --until-fail --seed 2 --out r"), {
    cwd,
  });
  assert.equal(
    run.journal.find(({ type, verdict }) => type === "phase" && verdict === "fail").phase,
    "rebuild",
  );
  const [, command] = /^repeat with: .*fuzzy-monkey (run .*)$/m.exec(run.stdout);
  assert.match((await monkey(1, words(`${command} --out again`), { cwd })).stdout, /ERROR: bad mode/);
  assert.match((await monkey(0, words("report r --export 1"), { cwd })).stdout, /settings: mode=bad/);
});

test("the command for a shrunk failure of the shutdown gets as far as that", async () => {
  const cwd = toy({
    start: `trap 'echo ERROR: bye; exit 0' TERM; echo ready; sleep 1000 & wait`,
    aftermath: "0ms",
  });
  await monkey(1, words("run --only hiccup --iterations 2 --out r"), { cwd });
  const { command } = lastLineOf(await monkey(0, words("shrink r --json"), { cwd }));
  await monkey(1, words(`${command.replace(/^.*fuzzy-monkey /, "")} --out again`), { cwd });
});
