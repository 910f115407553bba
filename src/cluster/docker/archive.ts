import { posix } from "node:path";
import { pipeline } from "node:stream/promises";
import type Docker from "dockerode";
import { extract, pack } from "tar-stream";
import type { NodeFile } from "../backend.js";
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
  if (!archive) return;
  // A file's content ends before whoever takes it has finished with it.
  const takings: Promise<unknown>[] = [];
  const entries = extract().on("entry", ({ name, type, size = 0 }, content, next) => {
    const file = { path: posix.resolve(posix.dirname(path), name), size, open: () => content };
    content.on("end", next).on("error", () => {});
    const taking = (type === "file" ? take(file) : Promise.resolve()).then(
      () => content.resume(),
      (error: Error) => entries.destroy(error),
    );
    takings.push(taking);
  });
  await pipeline(archive, entries, { signal });
  await Promise.all(takings);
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
