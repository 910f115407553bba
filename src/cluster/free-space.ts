import type { Machine } from "../backends/backend.js";
import { DiskFull } from "../base/errors.js";
import { commandLine, quote } from "../base/shell-words.js";
import { formatSize } from "../base/size.js";

/** A disk has room if it has either of these free. */
const [FREE_BYTES, FREE_SHARE] = [64e6, 0.05];

export interface Space {
  readonly totalBytes: number;
  readonly freeBytes: number;
}

export function spaceScript(folder: string): string {
  return `df -Pk ${quote(folder)} 2>/dev/null`;
}

/** Finds the line of `spaceScript` in an output, which may hold a listing of processes too. */
export function parseSpace(output: string): Space | undefined {
  const [, total, free] = /^(?!P ).* (\d+) +\d+ +(\d+) +\d+% /m.exec(output) ?? [];
  return total ? { totalBytes: 1024 * Number(total), freeBytes: 1024 * Number(free) } : undefined;
}

export function isShortOfRoom({ totalBytes, freeBytes }: Space): boolean {
  return freeBytes < Math.min(FREE_BYTES, FREE_SHARE * totalBytes);
}

/** Throws if the disk that the nodes share with their host is full, unless it is they that filled it. */
export async function requireRoom(machines: readonly Machine[]): Promise<void> {
  const [first] = machines;
  const space =
    first && parseSpace(await first.runScript("measure the disk", `${spaceScript(first.spare)}; :`));
  if (!space || !isShortOfRoom(space)) return;
  const sizes = await Promise.all(
    machines.map((one) =>
      one.runScript("measure the folder", `${commandLine(["du", "-sk", one.dir])} 2>/dev/null; :`),
    ),
  );
  const theirBytes = sizes.reduce((sum, size) => sum + 1024 * (Number.parseInt(size, 10) || 0), 0);
  if (theirBytes < space.totalBytes / 2)
    throw new DiskFull(`the disk that the nodes run on is full, with ${formatSize(space.freeBytes)} free`);
}
