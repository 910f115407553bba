import { posix } from "node:path";
import type Docker from "dockerode";
import { pack } from "tar-stream";
import type { NodeFile } from "../../backend.js";
import { takeFiles } from "../../linux/tar-files.js";
import { call, callUnless, NOT_FOUND } from "./calls.js";

/** Hands over the regular files at or below a path in a container, which need not be running. */
export async function readArchive(
  container: Docker.Container,
  given: string,
  take: (file: NodeFile) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const { Config } = await call("inspect a node", container.inspect());
  const path = posix.resolve("/", Config.WorkingDir, given);
  const archive = await callUnless([NOT_FOUND], `copy ${path}`, container.getArchive({ path }));
  if (archive) await takeFiles(archive, posix.dirname(path), take, signal);
}

/** Puts files, given in base64 by their absolute paths, into a container that has not started. */
export async function writeArchive(
  container: Docker.Container,
  files: Readonly<Record<string, string>>,
): Promise<void> {
  const archive = pack();
  for (const [path, content] of Object.entries(files))
    archive.entry({ name: path.slice(1) }, Buffer.from(content, "base64"));
  archive.finalize();
  await call("copy files into a node", container.putArchive(archive, { path: "/" }));
}
