import { closeSync, openSync, readSync, statSync } from "node:fs";
import { UsageError } from "./errors.js";

const OPENING_BYTES = 4096;

/** Refuses a path for output unless it is free, empty, a device, or holds an earlier output, whose start `isOurs` knows. */
export function requireReplaceable(path: string, what: string, isOurs: RegExp): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return;
  const [fd, opening] = [openSync(path, "r"), Buffer.alloc(OPENING_BYTES)];
  try {
    readSync(fd, opening);
  } finally {
    closeSync(fd);
  }
  if (!isOurs.test(opening.toString()))
    throw new UsageError(
      `${path} exists and is not ${what}, so it is not overwritten. Name another file, or move it away.`,
    );
}
