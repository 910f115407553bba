import {
  appendFileSync,
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { config } from "./config.mjs";

export function pathOf(name: string): string {
  return join(config.folder, name);
}

export function read(name: string): string | undefined {
  return existsSync(pathOf(name)) ? readFileSync(pathOf(name), "utf8") : undefined;
}

function sync(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Memory is ahead of the disk once a change has failed, so the node must not answer even one more message. */
function orExit(change: () => void): void {
  try {
    change();
  } catch (error) {
    console.error(error);
    process.exit(1);
  }
}

/** Whole or not at all, also through a power loss. */
export function replace(name: string, content: string): void {
  orExit(() => {
    writeFileSync(pathOf(`${name}.new`), content);
    sync(pathOf(`${name}.new`));
    renameSync(pathOf(`${name}.new`), pathOf(name));
    sync(config.folder);
  });
}

export function append(name: string, content: string): void {
  orExit(() => {
    appendFileSync(pathOf(name), content);
    sync(pathOf(name));
  });
}

export function remove(name: string): void {
  rmSync(pathOf(name), { force: true });
  sync(config.folder);
}
