import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../src/base/package-files.js";
import { endsWith, monkey, startMonkey, until } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

/** No back-off and no limit that a loaded machine could reach. */
export const UNHINDERED = "--cpu 100% --busy 100% --max-time 10m --max-step 2m".split(" ");
export const NODES = [process.execPath, ...(process.env.NEWER_NODES?.split(":").filter(Boolean) ?? [])];

/** A folder in which this package is installed. */
export function project(files = {}) {
  const folder = scratch(files);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(packageFile(), join(folder, "node_modules/fuzzy-monkey"));
  return folder;
}

/** A program that calls `step` until a snapshot has been made of one such call, and then ends. */
export function program(step, before = "") {
  return `import { choice, desireSnapshot, isValidationRun } from "fuzzy-monkey/field";
import fs from "node:fs";
${before}
const gate = process.env.TMPDIR + "/" + fs.readdirSync(process.env.TMPDIR).find((name) => name.startsWith("monkey-field-")) + "/gate";
const timer = setInterval(() => {
  if (fs.readFileSync(gate).readInt32LE(8) > 0) return clearInterval(timer), globalThis.finish?.();
  return (async () => { ${step} })();
}, 10);`;
}

export function startField(command, { flags = [], cwd = project(), ...options } = {}) {
  const run = startMonkey(["field", "run", "--out", "out", ...UNHINDERED, ...flags, "--", ...command], {
    cwd,
    ...options,
  });
  return Object.assign(run, {
    findings: () =>
      readFileSync(join(cwd, "out/findings.jsonl"), "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    saved: () => JSON.parse(run.file("status.json")),
    ask: (status, ...words) => monkey(status, ["field", ...words, "--out", "out"], { cwd }),
    async port() {
      await until(
        () => /listening on \S+:\d+\n/.test(run.stdout) || run.status !== undefined,
        "the program to listen",
      );
      return Number(/:(\d+)\n/.exec(run.stdout)[1]);
    },
  });
}

/** Validates one snapshot of a program. */
export function validated(source, { flags = [], files = {}, node = process.execPath, ...options } = {}) {
  const cwd = project({ "app.mjs": source, ...files });
  return endsWith(
    0,
    startField([node, "app.mjs"], { flags: ["--interval", "1h", ...flags], cwd, ...options }),
  );
}

/** A strategy that walks every path, and writes how each ended to the file `paths`. */
export const REPORTER = `import { appendFileSync } from "node:fs";
export default async function walk(state) {
  for (const choice of state.getCurrentChoices()) {
    const { state: next, outcome, message, trace } = await state.proceedWithChoice(choice, 1);
    const path = next.choices.map(({ value }) => value).join();
    if (outcome !== "choice") appendFileSync("paths", JSON.stringify([path, { outcome, message, trace }]) + "\\n");
    await walk(next);
  }
}`;

export const REPORTING = { flags: ["--strategy", "reporter.mjs"], files: { "reporter.mjs": REPORTER } };

export function pathsOf({ cwd }) {
  const lines = readFileSync(join(cwd, "paths"), "utf8").trim().split("\n");
  return Object.fromEntries(lines.map((line) => JSON.parse(line)));
}
