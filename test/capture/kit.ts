import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { capturing, MONKEY, runToEnd } from "../../bench/capture-subjects.js";
import { scratch } from "../support/scratch.js";

/** Runs the real command line, and holds it to its status. */
export async function command(status, args, cwd, env = {}) {
  const ended = await runToEnd([...MONKEY, ...args], cwd, env);
  assert.equal(ended.status, status, ended.stdout + ended.stderr);
  return ended;
}

/** The capture `app.capture` of a folder. */
export function captureIn(cwd) {
  const file = join(cwd, "app.capture");
  const life = {
    cwd,
    file,
    get text() {
      return readFileSync(file, "utf8");
    },
    lineOf(words) {
      const at = life.text.split("\n").findIndex((line) => line.includes(words));
      assert.ok(at >= 0, `the capture has no ${words}`);
      return at + 1;
    },
    edit(from, to) {
      const edited = life.text.replace(from, to);
      assert.notEqual(edited, life.text);
      writeFileSync(file, edited);
    },
    play: (status, ...flags) => command(status, ["playback", "app.capture", ...flags], cwd),
    async isStable(...flags) {
      const played = await life.play(0, "--out", "copy", ...flags);
      assert.ok(readFileSync(join(cwd, "copy")).equals(readFileSync(file)), "the copy differs");
      return played;
    },
  };
  return life;
}

/** Captures a program to its end. */
export async function captured(source, { name = "app.cjs", args = [], env = {}, files = {} } = {}) {
  const life = captureIn(scratch({ [name]: source, ...files }));
  const ran = await runToEnd([...capturing(life.file), process.execPath, name, ...args], life.cwd, env);
  return Object.assign(life, { ran, rewrite: (text) => writeFileSync(join(life.cwd, name), text) });
}
