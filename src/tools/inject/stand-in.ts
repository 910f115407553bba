import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { codeOf, messageOf, UsageError } from "../../base/errors.js";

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

export interface Setting {
  readonly env: NodeJS.ProcessEnv;
  readonly stdio: StdioOptions;
  readonly cwd?: string;
}

export interface Care {
  /** A folder to remove if this process is killed. */
  readonly scratch?: string;
  /** A signal is passed on once the promise for it, if there is one, has resolved. */
  beforeSignal?(name: NodeJS.Signals): Promise<void> | undefined;
}

/** The program has a process group of its own, so that it gets each signal once: from this process. */
export async function standIn(
  [program = "", ...args]: readonly string[],
  setting: Setting,
  { scratch = "", beforeSignal }: Care = {},
): Promise<Launched> {
  let child: ChildProcess | undefined;
  const suspend = (): void => {
    child?.kill("SIGSTOP");
    process.kill(process.pid, "SIGSTOP");
  };
  const passOn = (name: NodeJS.Signals): void => {
    void Promise.resolve(beforeSignal?.(name)).then(() => child?.kill(name));
  };
  const relays = [
    ...PASSED_ON.map((name) => [name, () => passOn(name)] as const),
    ["SIGTSTP", suspend] as const,
  ];
  const stopRelaying = (): void => {
    for (const [name, relay] of relays) process.off(name, relay);
  };
  for (const [name, relay] of relays) process.on(name, relay);
  try {
    child = spawn(program, args, { ...setting, detached: true });
    await once(child, "spawn");
  } catch (error) {
    stopRelaying();
    throw new UsageError(
      `cannot run ${program}: ${codeOf(error) === "ENOENT" ? "there is no such program" : messageOf(error)}`,
    );
  }
  // If this process is killed, its end of the pipe closes with nothing written.
  const script = 'read -r _ || { kill -s KILL -- "-$0"; rm -rf -- "$1"; }';
  const supervisor = spawn("/bin/sh", ["-c", script, `${child.pid}`, scratch], {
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
