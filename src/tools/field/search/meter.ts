// What a copy uses, as /proc tells it.
import { readFileSync } from "node:fs";

const MS_PER_TICK = 10;

function read(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    // It has just ended.
    return "";
  }
}

export function activityOf(pid: number): { readonly cpuMs: number; readonly isAsleep: boolean } {
  const stat = read(pid, "stat");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return {
    cpuMs: (Number(fields[11] ?? 0) + Number(fields[12] ?? 0)) * MS_PER_TICK,
    isAsleep: fields[0] === "S",
  };
}

/** The pages that it shares with no other process, and what it has written, which stays in memory too. */
export function memoryOf(pid: number): number {
  const [, kb = 0] = /^Private_Dirty:\s*(\d+)/m.exec(read(pid, "smaps_rollup")) ?? [];
  const [, written = 0] = /^wchar: (\d+)/m.exec(read(pid, "io")) ?? [];
  return Number(kb) * 1024 + Number(written);
}
