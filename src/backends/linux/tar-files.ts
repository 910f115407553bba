import { posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { extract } from "tar-stream";
import type { NodeFile } from "../backend.js";

/** Hands over the regular files in a tar archive that was made in `folder`. */
export async function takeFiles(
  archive: NodeJS.ReadableStream,
  folder: string,
  take: (file: NodeFile) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  // A file's content ends before whoever takes it has finished with it.
  const takings: Promise<unknown>[] = [];
  const entries = extract().on("entry", ({ name, type, size = 0 }, content, next) => {
    const file = { path: posix.resolve(folder, name), size, open: () => content };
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
