import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { packageFile } from "../../src/base/package-files.js";

/** Runs the command line, and gives its standard output. It is interrupted once its standard error matches `enough`. */
export async function monkey(args: readonly string[], enough?: RegExp): Promise<string> {
  const child = spawn(process.execPath, [packageFile("bin/fuzzy-monkey.js"), ...args]);
  child.stderr.on(
    "data",
    (said: Buffer) => enough?.test(String(said)) && !child.killed && child.kill("SIGINT"),
  );
  const [output] = await Promise.all([text(child.stdout), once(child, "exit")]);
  return output;
}

/** Works through the items in order, so many at a time. */
export async function inParallel<T, R>(
  items: readonly T[],
  jobs: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const [queue, results] = [items.entries(), [] as R[]];
  const worker = async (): Promise<void> => {
    for (const [at, item] of queue) results[at] = await work(item);
  };
  await Promise.all(Array.from({ length: jobs }, worker));
  return results;
}
