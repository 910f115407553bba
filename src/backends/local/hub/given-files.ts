// The files that a launch brings along.
import { mkdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf } from "../../../base/errors.js";

export interface GivenFile {
  readonly path: string;
  readonly content: Buffer;
}

/** Writes those that belong in the node's own folder, and returns the others. */
export function writeOwnFiles(dir: string, files: Readonly<Record<string, string>>): GivenFile[] {
  return Object.entries(files).flatMap(([path, base64]) => {
    const content = Buffer.from(base64, "base64");
    if (!path.startsWith(`${dir}/`)) return { path, content };
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return [];
  });
}

/**
 * Without a mount namespace, a file has to be put at its real path. Nothing that is there is ever replaced.
 * Returns the means to remove what was made.
 */
export function lendFiles(files: readonly GivenFile[]): () => void {
  const undo: (() => void)[] = [];
  const takeBack = (): void => {
    for (const step of undo.splice(0).reverse()) step();
  };
  for (const { path, content } of files) {
    try {
      const first = mkdirSync(dirname(path), { recursive: true });
      if (first) undo.push(() => removeEmpty(dirname(path), first));
      writeFileSync(path, content, { flag: "wx" });
      undo.push(() => rmSync(path, { force: true }));
    } catch (error) {
      takeBack();
      const why = codeOf(error) === "EEXIST" ? "it exists, and is left as it is" : messageOf(error);
      throw new Error(`without namespaces, ${path} must be written in place, but ${why}`);
    }
  }
  return takeBack;
}

/** Removes a folder and those above it, up to `last`, as far as they hold nothing of anyone else's. */
function removeEmpty(folder: string, last: string): void {
  try {
    rmdirSync(folder);
  } catch {
    return;
  }
  if (folder !== last) removeEmpty(dirname(folder), last);
}
