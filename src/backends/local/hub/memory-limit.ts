// Without a cgroup, memory is limited for each process: past the limit, its allocations fail.

import { procFile } from "../../../base/proc.js";
import { runTool } from "../tools.js";

async function setLimit(pid: number, limit: number | string): Promise<void> {
  await runTool(["prlimit", "--pid", `${pid}`, `--data=${limit}:`]).catch((error: unknown) => {
    if (/^VmData/m.test(procFile(pid, "status"))) throw error;
  });
}

/** Returns the highest limit that it set. */
export async function limitMemory(pids: readonly number[], headroomBytes: number): Promise<number> {
  let highest = headroomBytes;
  for (const pid of pids) {
    const limit = 1024 * Number(/^VmData:\s*(\d+)/m.exec(procFile(pid, "status"))?.[1] ?? 0) + headroomBytes;
    highest = Math.max(highest, limit);
    await setLimit(pid, limit);
  }
  return highest;
}

export async function liftMemoryLimit(pids: readonly number[]): Promise<void> {
  const own = /^Max data size\s+(\S+)/m.exec(procFile("self", "limits"))?.[1] ?? "unlimited";
  for (const pid of pids) await setLimit(pid, own);
}
