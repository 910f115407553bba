// What Linux shows of the processes that the hub can see. Elsewhere there are none to show.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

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

export function statOf(
  pid: number,
  file = "stat",
): {
  readonly state: string;
  readonly group: number;
  readonly startedAt: string;
} {
  const stat = procFile(pid, file);
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state: fields[0] ?? "", group: Number(fields[2] ?? 0), startedAt: fields[19] ?? "" };
}

/** The state of each of a process's threads, as a letter. */
export function threadStates(pid: number): string[] {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`).join(" ")).match(/\d+/g) ?? [];
  return threads.map((thread) => statOf(pid, `task/${thread}/stat`).state);
}
