import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
} from "node:fs";
import { dirname } from "node:path";
import { messageOf, UsageError } from "../../base/errors.js";
import { HEADING } from "./line.js";

const OWNER_ONLY = 0o600;

/** Opens a file that only its owner can read, and that is new or an earlier capture. */
export function openCaptureFile(path: string): number {
  let fd: number | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true });
    fd = openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_APPEND, OWNER_ONLY);
    if (!fstatSync(fd).isFile()) throw new Error("it is not a regular file");
    const opening = Buffer.alloc(HEADING.length + 3);
    if (readSync(fd, opening, 0, opening.length, 0) > 0 && !opening.includes(HEADING.replace(/\d+$/, "")))
      throw new Error("it exists, and is not a capture");
    fchmodSync(fd, OWNER_ONLY);
    return fd;
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    throw new UsageError(`cannot write ${path}: ${messageOf(error)}`);
  }
}

export function createCaptureFile(path: string): number {
  const fd = openCaptureFile(path);
  ftruncateSync(fd);
  return fd;
}

const BLOCK_BYTES = 65_536;

/** Takes off a last line that a kill cut short, or that was being written as the file was copied. */
export function trimTornLine(fd: number): void {
  const block = Buffer.alloc(BLOCK_BYTES);
  for (let end = fstatSync(fd).size; end > 0; end -= BLOCK_BYTES) {
    const from = Math.max(0, end - BLOCK_BYTES);
    const last = block.subarray(0, readSync(fd, block, 0, end - from, from)).lastIndexOf(0x0a);
    if (last < 0) continue;
    ftruncateSync(fd, from + last + 1);
    return;
  }
}
