// What a program can learn of its process and of the machine.
import os from "node:os";
import tty from "node:tty";
import v8 from "node:v8";
import { record } from "../calls.js";
import { define, patch, words } from "../patch.js";
import type { Tape } from "../tape.js";

const OF_PROCESS =
  words(`cpuUsage threadCpuUsage memoryUsage resourceUsage availableMemory constrainedMemory umask
  getActiveResourcesInfo getuid geteuid getgid getegid getgroups setuid seteuid setgid setegid setgroups initgroups`);
const OF_SYSTEM =
  words(`availableParallelism cpus freemem getPriority homedir hostname loadavg machine networkInterfaces
  release setPriority tmpdir totalmem type uptime userInfo version`);

export function tapMachine(tape: Tape): void {
  const { pid, ppid, execPath, flags } = tape.start;
  if (!tape.isLive) {
    for (const [name, value] of Object.entries({ pid, ppid, execPath, execArgv: flags }))
      define(process, name, value);
    process.argv[0] = execPath;
  }
  record(tape, process.memoryUsage, "process.memoryUsage", ["rss"]);
  record(tape, process, "process", OF_PROCESS);
  record(tape, os, "os", OF_SYSTEM);
  record(tape, tty, "tty", ["isatty"]);
  record(
    tape,
    v8,
    "v8",
    words("getHeapStatistics getHeapSpaceStatistics getHeapCodeStatistics writeHeapSnapshot"),
  );
  record(tape, process.report, "process.report", ["getReport", "writeReport"]);

  // Every relative path asks for the folder, so only a change of it is an event.
  let { cwd } = tape.start;
  const realCwd = process.cwd;
  if (!tape.isLive) patch(process, "cwd", () => () => cwd);
  patch(process, "chdir", (real) => (folder) => {
    const change = (): string => {
      real(folder);
      return realCwd();
    };
    cwd = tape.isOutside ? change() : tape.call("process.chdir", [folder], change);
  });
}
