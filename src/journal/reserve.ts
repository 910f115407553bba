import { randomBytes } from "node:crypto";
import { closeSync, openSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFully } from "../log/line-writer.js";

const RESERVE_BYTES = 4_000_000;

/**
 * Sets room aside for a run's last words, in a file with no name, which nothing can leave behind.
 * Returns the means to give the room back.
 */
export function reserveRoom(folder: string, onError: (error: unknown) => void): () => void {
  const path = join(folder, `.reserve.${process.pid}`);
  let fd: number | undefined;
  const release = (): void => {
    if (fd !== undefined) closeSync(fd);
    fd = undefined;
  };
  try {
    fd = openSync(path, "w");
    unlinkSync(path);
    // Zeros would take no room on a file system that compresses.
    writeFully(fd, randomBytes(RESERVE_BYTES), (error) => {
      throw error;
    });
  } catch (error) {
    release();
    onError(error);
  }
  return release;
}
