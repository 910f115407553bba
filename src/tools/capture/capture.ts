import { closeSync, createReadStream, createWriteStream, fstatSync, rmSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { HarnessError } from "../../base/errors.js";
import { shellStatus } from "../../base/exit-status.js";
import { launch } from "./launch.js";
import { formatEvent, KILLED } from "./line.js";
import { createCaptureFile, openCaptureFile, trimTornLine } from "./private-file.js";

/** Runs a command, captures its first Node.js process, and returns the command's exit status. */
export async function capture(command: readonly string[], file: string): Promise<number> {
  // An earlier capture loses only its name, until there is a new one to take its place.
  const earlier = openCaptureFile(file);
  rmSync(file);
  const fd = createCaptureFile(file);
  const isEmpty = (): boolean => fstatSync(fd).size === 0;
  try {
    const { ended } = await launch(
      command,
      { mode: "capture", file: resolve(file) },
      { env: process.env, stdio: "inherit" },
    );
    const { code, signal } = await ended;
    if (isEmpty() && !signal)
      throw new HarnessError(`nothing was captured: ${command[0]} ran no Node.js program that could be.`);
    if (signal && !isEmpty()) {
      trimTornLine(fd);
      // The program could not write this itself.
      writeSync(fd, `${formatEvent({ time: undefined, mark: "<", name: KILLED, args: [signal] })}\n`);
    }
    return shellStatus(code, signal);
  } finally {
    if (isEmpty()) await pipeline(createReadStream("", { fd: earlier, start: 0 }), createWriteStream(file));
    else closeSync(earlier);
    if (isEmpty()) rmSync(file, { force: true });
    closeSync(fd);
  }
}
