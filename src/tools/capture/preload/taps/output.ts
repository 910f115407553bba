import fs from "node:fs";
import { codeOf } from "../../../../base/errors.js";
import { printable } from "../../../../base/printable.js";
import { WARNING } from "../../orders.js";

// Taken now, before it is replaced.
const { writeSync } = fs;
const nothing = new Int32Array(new SharedArrayBuffer(4));

/** Writes it all before it returns, even to a full pipe that does not block. Returns the bytes. */
export function writeAll(fd: number, data: string | Buffer): number {
  const length = Buffer.byteLength(data);
  for (let rest = data, left = length; left > 0; ) {
    try {
      const written = writeSync(fd, rest as string);
      left -= written;
      if (left > 0) rest = (typeof rest === "string" ? Buffer.from(rest) : rest).subarray(written);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(nothing, 0, 0, 1);
    }
  }
  return length;
}

/** For what is only a courtesy to whoever watches, who may have gone. */
export function show(fd: number, data: string | Buffer): void {
  try {
    writeAll(fd, data);
  } catch {}
}

export function warn(text: string): void {
  show(2, `${WARNING}${printable(text)}\n`);
}
