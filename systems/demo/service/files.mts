import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { config } from "./config.mjs";

export function pathOf(name: string): string {
  return join(config.folder, name);
}

export function read(name: string): string | undefined {
  return existsSync(pathOf(name)) ? readFileSync(pathOf(name), "utf8") : undefined;
}

/** Whole or not at all. There is no `fsync`, since a node here loses its processes but not the page cache. */
export function replace(name: string, content: string): void {
  writeFileSync(pathOf(`${name}.new`), content);
  renameSync(pathOf(`${name}.new`), pathOf(name));
}

export function remove(name: string): void {
  rmSync(pathOf(name), { force: true });
}
