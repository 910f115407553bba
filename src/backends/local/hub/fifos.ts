import { constants, fchmodSync, openSync, unlinkSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import pLimit from "p-limit";
import { runTool } from "../tools.js";

const BATCH = 32;

/** Hands out new named pipes. Making one takes a process, which costs as much as a small server's boot, so they are made in batches. */
export class Fifos {
  private readonly turns = pLimit(1);
  private ready: string[] = [];
  private made = 0;

  constructor(private readonly folder: string) {}

  take(): Promise<string> {
    return this.turns(async () => {
      if (this.ready.length === 0) {
        const paths = Array.from({ length: BATCH }, () => join(this.folder, `.pipe-${++this.made}`));
        await runTool(["mkfifo", ...paths]);
        this.ready = paths;
      }
      return this.ready.pop() as string;
    });
  }
}

/** Opens both ends of a named pipe, and removes its name. */
export function openPipe(path: string): { readFd: number; writeFd: number; stream: Socket } {
  const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeFd = openSync(path, constants.O_WRONLY);
  unlinkSync(path);
  // A node of another user opens it again as `/dev/stdout`.
  fchmodSync(writeFd, 0o666);
  return { readFd, writeFd, stream: new Socket({ fd: readFd, writable: false }) };
}
