// Whether a run has a controller. Each one takes the next free number, so no two can take over at once.
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, HarnessError, messageOf, UsageError } from "../base/errors.js";
import { identify, livenessOf } from "../base/process-identity.js";
import type { RunFolder } from "./run-folder.js";

const PREFIX = ".lock.";
/** A controller on another machine is taken to be alive until its journal has been silent so long. */
const FOREIGN_SILENCE_MS = 10 * 60_000;

function locksOf({ path }: RunFolder): string[] {
  return readdirSync(path).flatMap((name) => (name.startsWith(PREFIX) ? join(path, name) : []));
}

function isHeld(folder: RunFolder, lock: string): boolean {
  try {
    const fate = livenessOf(readFileSync(lock, "utf8"));
    return fate === "unknown"
      ? Date.now() - statSync(folder.journal).mtimeMs < FOREIGN_SILENCE_MS
      : fate === "alive";
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  }
}

export function isRunning(folder: RunFolder): boolean {
  return locksOf(folder).some((lock) => isHeld(folder, lock));
}

/** Makes this process the run's controller. Returns the means to give that up. */
export function takeLock(folder: RunFolder): () => void {
  for (let number = 1; ; number++) {
    const lock = join(folder.path, PREFIX + number);
    try {
      writeFileSync(lock, identify(), { flag: "wx" });
      return () => {
        for (const any of locksOf(folder)) rmSync(any, { force: true });
      };
    } catch (error) {
      if (codeOf(error) !== "EEXIST") {
        // A full disk lets it be made, and leaves it empty.
        if (codeOf(error) === "ENOSPC") rmSync(lock, { force: true });
        throw new HarnessError(`cannot write to ${folder.path}: ${messageOf(error)}`);
      }
      if (isHeld(folder, lock)) throw new UsageError(`the run in ${folder.path} is still going.`);
    }
  }
}
