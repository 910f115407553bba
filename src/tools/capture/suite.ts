import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../base/errors.js";
import { EXTENSION } from "./orders.js";

function beginsAsCapture(path: string): boolean {
  const [fd, opening] = [openSync(path, "r"), Buffer.alloc(64)];
  try {
    return /^\s*fuzzy-monkey\s+capture\s/.test(opening.toString("utf8", 0, readSync(fd, opening)));
  } finally {
    closeSync(fd);
  }
}

/** The captures at any depth in a folder. One with the usual ending counts even if it is too damaged to look like one. */
export function capturesIn(folder: string): string[] {
  const found = readdirSync(folder, { recursive: true, withFileTypes: true })
    .map((entry) => ({ entry, path: join(entry.parentPath, entry.name) }))
    .filter(({ entry, path }) =>
      path.endsWith(EXTENSION) ? !entry.isDirectory() : entry.isFile() && beginsAsCapture(path),
    )
    .map(({ path }) => path);
  if (found.length === 0) throw new UsageError(`there is no capture in ${folder}.`);
  return found.sort(new Intl.Collator("en", { numeric: true }).compare);
}
