import { spawn } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { poll } from "../../../deadline.js";
import type { ProcessTree, TreeLaunch, TreeSignal } from "./process-tree.js";
import { exitOf, signalIfAlive } from "./process-tree.js";

const FREEZE_LIMIT_MS = 10_000;

// The namespace's first process. It says which namespace that is, then waits for the command and reaps.
const INIT = `hostname "$0" 2>/dev/null; readlink /proc/self/ns/pid; exec >&3 2>&4 3>&- 4>&-
"$@"; exit $?`;

export interface Surroundings {
  readonly hostname: string;
  readonly networkFile: string;
  readonly asUser: readonly string[];
}

/** Reads about a process that may end at any moment. */
function unlessGone(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

function membersOf(namespace: string): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && unlessGone(() => readlinkSync(`/proc/${pid}/ns/pid`)) === namespace);
}

function isRunnable(pid: number): boolean {
  const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  return /^[RS]/.test(stat.slice(stat.lastIndexOf(")") + 2));
}

async function signalMembers(namespace: string, signal: TreeSignal): Promise<void> {
  for (const pid of membersOf(namespace)) signalIfAlive(pid, signal);
  if (signal !== "SIGSTOP") return;
  // One of them may have forked just before it stopped.
  const frozen = (): boolean => {
    const running = membersOf(namespace).filter(isRunnable);
    for (const pid of running) signalIfAlive(pid, signal);
    return running.length === 0;
  };
  if (!(await poll(frozen, FREEZE_LIMIT_MS))) throw new Error("some of the node's processes would not pause");
}

/** Starts a command in a PID namespace of its own, which no daemon can leave and which ends with it. */
export async function spawnInNamespace(
  { script, cwd, env, stdout, stderr }: TreeLaunch,
  { hostname, networkFile, asUser }: Surroundings,
): Promise<ProcessTree> {
  const unshare = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--uts", "--ipc"];
  const args = [
    `--net=${networkFile}`,
    ...unshare,
    "sh",
    "-c",
    INIT,
    hostname,
    ...asUser,
    "setsid",
    "sh",
    "-c",
    script,
  ];
  // In a session of its own, so that a node's `kill 0` stays among its own processes.
  const child = spawn("nsenter", args, {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe", stdout, stderr],
  });
  const exited = exitOf(child);
  const complaint = text(child.stderr as Readable);
  const namespace = await new Promise<string>((resolve, reject) => {
    child.on("error", reject);
    child.stdout?.once("data", (line: Buffer) => resolve(line.toString().trim()));
    child.stdout?.once("end", async () =>
      reject(new Error(`cannot start ${hostname}: ${await complaint}`.trim())),
    );
  });
  const enter = ["nsenter", "--target", `${child.pid}`, "--mount", "--uts", "--ipc", "--net"];
  const inFolder = ["sh", "-c", 'cd "$0" && exec sh', cwd];
  return {
    exited,
    shell: [...enter, `--pid=/proc/${child.pid}/ns/pid_for_children`, ...asUser, ...inFolder],
    // The kernel uses a namespace's number again once it has ended.
    signal: async (signal) => {
      if (child.exitCode === null && child.signalCode === null) await signalMembers(namespace, signal);
    },
  };
}
