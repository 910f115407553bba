// Reading a local node's files from the controller.

import { spawn } from "node:child_process";
import { createReadStream } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Readable } from "node:stream";
import type { NodeFile } from "../backend.js";
import { takeFiles } from "../linux/tar-files.js";
import { enterHub } from "./namespaces.js";

type Take = (file: NodeFile) => Promise<void>;

/** `path` is the node's name for what this process finds at `real`. */
export async function readDirectly(
  path: string,
  real: string,
  take: Take,
  signal: AbortSignal,
): Promise<void> {
  signal.throwIfAborted();
  const stats = await lstat(real).catch(() => undefined);
  // A file that grows is read no further than it went now.
  const open = (size: number): Readable =>
    size > 0 ? createReadStream(real, { end: size - 1 }) : Readable.from([]);
  if (stats?.isFile()) await take({ path, size: stats.size, open: () => open(stats.size) });
  for (const name of stats?.isDirectory() ? await readdir(real).catch(() => []) : [])
    await readDirectly(join(path, name), join(real, name), take, signal);
}

/** The kernel lets no process into a node's disk from outside the hub's user namespace. */
export async function readThroughHub(
  hubPid: number,
  path: string,
  take: Take,
  signal: AbortSignal,
): Promise<void> {
  const pack = ["tar", "--hard-dereference", "-c", "-f", "-", "-C", dirname(path), `./${basename(path)}`];
  const tar = spawn("nsenter", [...enterHub(hubPid), "--mount", ...pack], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  tar.on("error", (error) => tar.stdout.destroy(error));
  await takeFiles(tar.stdout, dirname(path), take, signal).finally(() => tar.kill("SIGKILL"));
}
