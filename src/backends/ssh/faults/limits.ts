// Limits on a node's processor and memory, as scripts for its host.
import { CPU_PERIOD_MS } from "../../backend.js";
import { type Change, type Claim, hostCall } from "../claim.js";
import type { Surveyed } from "../survey.js";

const LEAST_QUOTA_US = 1000;

/** Runs `action` for each `$pid` of the node. It may fail only for a process that has ended. */
function forEachProgram({ node }: Claim, action: string): string {
  const members = hostCall("members", node);
  return `for pid in $(${members}); do
  said=$({ ${action}; } 2>&1) || ! ${members} 'f[21] > 0' | grep -qx $pid || { echo "$said" >&2; exit 1; }
done`;
}

/** Puts the node's programs in a cgroup of our own, with this share of a processor. */
export function cpuChange({ can }: Surveyed, claim: Claim, share: number): Change {
  const periodUs = 1000 * CPU_PERIOD_MS;
  const quotaUs = share < 1 ? Math.max(LEAST_QUOTA_US, Math.round(periodUs * share)) : undefined;
  const group = `/sys/fs/cgroup/${can.has("cgroup1") ? "cpu/" : ""}fuzzy-monkey-${claim.id}`;
  const limit = can.has("cgroup1")
    ? `echo ${periodUs} >${group}/cpu.cfs_period_us && echo ${quotaUs ?? -1} >${group}/cpu.cfs_quota_us`
    : `echo ${quotaUs ?? "max"} ${periodUs} >${group}/cpu.max`;
  // The second round takes in what was forked during the first.
  const join = `for round in 1 2; do ${forEachProgram(claim, `echo $pid >${group}/cgroup.procs`)}; done`;
  return {
    name: "node-cgroup",
    script: `mkdir -p ${group} && ${limit} || exit\n${share < 1 ? join : ""}`,
    // What a `sudo` in the node has hidden from its tag may still be in there.
    undo: `[ -d ${group} ] || exit 0
for try in 1 2 3 4 5; do rmdir ${group} && exit; kill -s KILL $(cat ${group}/cgroup.procs); sleep 0.2; done; exit 1`,
  };
}

/** Lets each program allocate so much more than it has. Prints each limit. */
export function limitMemory(claim: Claim, headroomBytes: number): string {
  const used = "$(awk '/^VmData/ { print $2 }' /proc/$pid/status)";
  const limit = `limit=$((1024 * (${used} + 0) + ${Math.round(headroomBytes)}))`;
  return `exec 3>&1; ${forEachProgram(claim, `${limit}; prlimit --pid $pid --data=$limit: && echo $limit >&3`)}`;
}

/** Gives each program this limit, or else the one that logins have. */
export function setMemoryLimit(claim: Claim, bytes?: number): string {
  const limit = bytes ?? "$(awk '/^Max data size/ { print $4 }' /proc/self/limits)";
  return forEachProgram(claim, `prlimit --pid $pid --data=${limit}:`);
}
