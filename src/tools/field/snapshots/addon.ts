// Builds the fork addon when it is first needed, so that installing the package takes no compiler.

import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf, Unavailable } from "../../../base/errors.js";
import { cacheFolder, packageFile } from "../../../base/package-files.js";

const SOURCES = packageFile("src/tools/field/native");
const FLAGS = ["-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-s"];
const BUILD_LIMIT_MS = 120_000;

function writableCache(fallback: string): string {
  try {
    const folder = resolve(cacheFolder());
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    return folder;
  } catch {
    return fallback;
  }
}

/** Its path. Where the cache cannot be written, it is built in `scratch`. */
export async function buildAddon(scratch: string): Promise<string> {
  if (process.platform !== "linux") throw new Unavailable("the fork addon needs Linux");
  const files = readdirSync(SOURCES)
    .sort()
    .map((name) => join(SOURCES, name));
  const hash = createHash("sha256").update(`${process.arch} ${FLAGS}`);
  for (const file of files) hash.update(readFileSync(file));
  const path = join(writableCache(scratch), `field-${hash.digest("hex").slice(0, 16)}.node`);
  if (existsSync(path)) return path;
  const [compiler = "cc", ...words] = process.env.CC?.match(/\S+/g) ?? [];
  const draft = `${path}.${randomUUID()}`;
  try {
    const args = [...words, ...FLAGS, ...files.filter((file) => file.endsWith(".c")), "-o", draft];
    await promisify(execFile)(compiler, args, { timeout: BUILD_LIMIT_MS });
    renameSync(draft, path);
    return path;
  } catch (error) {
    rmSync(draft, { force: true });
    if (codeOf(error) === "ENOENT")
      throw new Unavailable(`there is no C compiler (${compiler}) to build the fork addon`);
    const lines = messageOf(error).split("\n");
    throw new Unavailable(
      `${compiler} cannot build the fork addon: ${lines.find((line) => /error/.test(line)) ?? lines[1]}`,
    );
  }
}
