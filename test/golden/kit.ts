import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { packageFile } from "../../src/base/package-files.js";
import { commandLine } from "../../src/base/shell-words.js";
import { scratch } from "../support/scratch.js";

/** Limits that a loaded machine cannot run into. A test of a limit shortens that one, for a side that never meets it. */
export const PATIENT = { boot: "2m", idle: "2m", timeout: "5m" };

export function server(options = "", port = "{port}") {
  return `${commandLine([process.execPath, packageFile("test/golden/server.mjs")])} ${port} ${options}`;
}

export const ASKS_WORD = { name: "word", steps: [{ send: "word", until: "word" }] };

export function spec(keys = {}) {
  return { reference: server(), candidate: server(), sessions: [ASKS_WORD], ...PATIENT, ...keys };
}

/** A folder whose golden.yaml has these keys. */
export function goldenFolder(keys, files = {}) {
  return scratch({ "golden.yaml": stringify(spec(keys)), ...files });
}

/** A copy of a shipped example, as an object, whose configuration files are in `folder`. */
export function example(name, file) {
  const folder = scratch();
  cpSync(packageFile("examples/golden", name), folder, { recursive: true });
  return { folder, keys: { ...parse(readFileSync(join(folder, file), "utf8")), ...PATIENT } };
}

/** The lines of a diff that differ. */
export function changes({ details }) {
  return details.filter((line) => /^[-+] /.test(line));
}
