// What Linux shows of the processes that this one can see. Elsewhere there are none to show.

import type { ChildProcess } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "./errors.js";

/** Reads about a process that may end at any moment. */
function unlessGone(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

export function allPids(): number[] {
  return (existsSync("/proc") ? readdirSync("/proc") : []).map(Number).filter((pid) => pid > 0);
}

export function pidNamespaceOf(pid: number): string {
  return unlessGone(() => readlinkSync(`/proc/${pid}/ns/pid`));
}

export function procFile(pid: number | "self" | "sys", name: string): string {
  return unlessGone(() => readFileSync(`/proc/${pid}/${name}`, "latin1"));
}

function fieldsOf(stat: string): string[] {
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

export function statOf(pid: number): {
  readonly state: string;
  readonly group: number;
  readonly startedAt: string;
} {
  const fields = fieldsOf(procFile(pid, "stat"));
  return { state: fields[0] ?? "", group: Number(fields[2] ?? 0), startedAt: fields[19] ?? "" };
}

function idsIn(folder: string): string[] {
  return unlessGone(() => readdirSync(folder).join(" ")).match(/\b\d+\b/g) ?? [];
}

/** The state of each thread of these processes, as a letter. By default, of all that this `/proc` shows. */
export function threadStates(proc: string, pids: readonly (number | string)[] = idsIn(proc)): string[] {
  return pids.flatMap((pid) =>
    idsIn(`${proc}/${pid}/task`).map(
      (thread) =>
        fieldsOf(unlessGone(() => readFileSync(`${proc}/${pid}/task/${thread}/stat`, "utf8")))[0] ?? "",
    ),
  );
}

/** Signals a process, or with a negative id a process group, unless it is gone already. */
export function signalIfAlive(id: number, signal: NodeJS.Signals): void {
  try {
    process.kill(id, signal);
  } catch (error) {
    // macOS answers EPERM for a group that holds only zombies.
    if (codeOf(error) !== "ESRCH" && codeOf(error) !== "EPERM") throw error;
  }
}

export function isAlive(pid: number | undefined): boolean {
  try {
    return pid !== undefined && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** Kills the process group of a child that was spawned `detached`, unless the child has ended. */
export function killGroup(child: ChildProcess): void {
  if (child.pid && child.exitCode === null && child.signalCode === null) signalIfAlive(-child.pid, "SIGKILL");
}
