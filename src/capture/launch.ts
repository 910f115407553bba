// Starts a program with the preload in it.
import type { ChildProcess, StdioOptions } from "node:child_process";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { codeOf, messageOf, UsageError } from "../errors.js";
import { packageFile } from "../package-files.js";
import type { Orders } from "./orders.js";
import { ORDERS_VARIABLE, requireOption } from "./orders.js";

export const PRELOAD = packageFile("dist/preload.cjs");
const PASSED_ON = [
  "SIGINT",
  "SIGTERM",
  "SIGHUP",
  "SIGQUIT",
  "SIGUSR1",
  "SIGUSR2",
  "SIGWINCH",
  "SIGCONT",
] as const;

export interface Launched {
  readonly child: ChildProcess;
  readonly ended: Promise<{ code: number | null; signal: NodeJS.Signals | null }>;
}

interface Setting {
  readonly env: NodeJS.ProcessEnv;
  readonly stdio: StdioOptions;
  readonly cwd?: string;
}

/** The program has a process group of its own, so that it gets each signal once: from this process. */
export async function launch(
  [program = "", ...args]: readonly string[],
  orders: Orders,
  setting: Setting,
): Promise<Launched> {
  const NODE_OPTIONS = `${requireOption(PRELOAD)} ${setting.env.NODE_OPTIONS ?? ""}`;
  const env = { ...setting.env, NODE_OPTIONS, [ORDERS_VARIABLE]: JSON.stringify(orders) };
  let child: ChildProcess | undefined;
  const suspend = (): void => {
    child?.kill("SIGSTOP");
    process.kill(process.pid, "SIGSTOP");
  };
  const relays = [
    ...PASSED_ON.map((name) => [name, () => void child?.kill(name)] as const),
    ["SIGTSTP", suspend] as const,
  ];
  const stopRelaying = (): void => {
    for (const [name, relay] of relays) process.off(name, relay);
  };
  for (const [name, relay] of relays) process.on(name, relay);
  try {
    child = spawn(program, args, { ...setting, env, detached: true });
    await once(child, "spawn");
  } catch (error) {
    stopRelaying();
    throw new UsageError(
      `cannot run ${program}: ${codeOf(error) === "ENOENT" ? "there is no such program" : messageOf(error)}`,
    );
  }
  // If this process is killed, its end of the pipe closes with nothing written.
  const supervisor = spawn("/bin/sh", ["-c", 'read -r _ || kill -s KILL -- "-$0"', `${child.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const dismissed = once(supervisor, "close");
  const ended = once(child, "exit").then(async ([code, signal]) => {
    supervisor.stdin.on("error", () => {}).end("\n");
    await dismissed;
    stopRelaying();
    return { code, signal };
  });
  return { child, ended };
}
