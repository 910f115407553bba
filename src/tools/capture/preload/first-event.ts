// Opens the file that a process is to be captured in, and says how the process was started.
import { fstatSync, openSync } from "node:fs";
import { performance } from "node:perf_hooks";
import { isatty } from "node:tty";
import { codeOf } from "../../../base/errors.js";
import { type CaptureOrders, EXTENSION, type LifeOrders, type Start } from "../orders.js";
import { binding, type Native } from "./internals.js";

export function openCapture(orders: CaptureOrders | LifeOrders): number {
  if (orders.mode === "capture") {
    const fd = openSync(orders.file, "a");
    if (fstatSync(fd).size > 0) throw new Error("the capture is of the command's first Node.js process");
    return fd;
  }
  for (let number = 1; ; number++) {
    try {
      return openSync(`${orders.stem}${number > 1 ? `.${number}` : ""}${EXTENSION}`, "ax", 0o600);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}

function sizeOf(fd: number): [number, number] {
  const size: [number, number] = [80, 24];
  const terminal = new (binding<{ TTY: Native }>("tty_wrap").TTY)(fd, {}) as {
    getWindowSize(size: number[]): void;
    close(): void;
  };
  terminal.getWindowSize(size);
  terminal.close();
  return size;
}

export function describeStart(orders: CaptureOrders | LifeOrders, nodeOptions: string): Start {
  const { timeZone, locale } = Intl.DateTimeFormat().resolvedOptions();
  const hasMain = !process.execArgv.some((flag) => /^(-e|-p|-pe|--eval|--print)(=|$)/.test(flag));
  const seen = hasMain ? process.argv[1] : undefined;
  const [inNode, outside] = orders.mode === "life" ? orders.here : ["", ""];
  const main = inNode && seen?.startsWith(`${inNode}/`) ? outside + seen.slice(inNode.length) : seen;
  const terminals = Object.entries({ stdout: 1, stderr: 2 }).filter(([, fd]) => isatty(fd));
  return {
    ...(main === undefined ? {} : { main }),
    args: process.argv.slice(hasMain ? 2 : 1),
    cwd: process.cwd(),
    ...(main === seen ? {} : { seenAs: seen }),
    node: process.version,
    execPath: process.execPath,
    flags: process.execArgv,
    nodeOptions,
    pid: process.pid,
    ppid: process.ppid,
    timeOrigin: performance.timeOrigin,
    timeZone: timeZone ?? "UTC",
    locale,
    terminals: Object.fromEntries(terminals.map(([name, fd]) => [name, sizeOf(fd)])),
  };
}
