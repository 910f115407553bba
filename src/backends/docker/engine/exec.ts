import { once } from "node:events";
import { type Duplex, PassThrough } from "node:stream";
import type Docker from "dockerode";
import { within } from "../../../base/deadline.js";
import { HarnessError } from "../../../base/errors.js";
import { Pending } from "../../../base/pending.js";
import { HARNESS_LIMIT_MS } from "../../harness-limits.js";
import { type Shell, ShellPool } from "../../linux/shell-pool.js";
import { call, despite } from "./calls.js";
import { FrameReader, isStdout } from "./frames.js";

export interface ExecStreams {
  readonly stdin: Duplex;
  readonly stdout: PassThrough;
  readonly stderr: PassThrough;
}

/** Starts a program in a running container. Its outputs end when it does. */
export async function startExec(
  container: Docker.Container,
  command: readonly string[],
  Env: string[] = [],
): Promise<ExecStreams> {
  const attach = { AttachStdin: true, AttachStdout: true, AttachStderr: true };
  const exec = await call("run a command", container.exec({ Cmd: [...command], Env, ...attach }));
  const stdin = await call("run a command", exec.start({ hijack: true, stdin: true }));
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const reader = new FrameReader();
  stdin.on("data", (chunk: Buffer) => {
    for (const frame of reader.push(chunk)) (isStdout(frame) ? stdout : stderr).write(frame.payload);
  });
  const end = (): void => {
    stdout.end();
    stderr.end();
    stdin.destroy();
  };
  stdin.on("end", end).on("close", end).on("error", end);
  return { stdin, stdout, stderr };
}

/**
 * Keeps the start of an exec and a pause apart. An exec that is frozen as it starts holds a lock in the
 * runtime, and the container can then never be resumed, killed or removed.
 */
export class ExecGate {
  private isShut = false;
  private readonly passing = new Pending();

  async pass<T>(start: () => Promise<T>): Promise<T> {
    if (this.isShut) throw new HarnessError("the container is paused");
    return this.passing.add(start());
  }

  /** Resolves once no exec is starting. */
  async shut(): Promise<void> {
    this.isShut = true;
    await this.passing.ended();
  }

  open(): void {
    this.isShut = false;
  }
}

async function openShell(container: Docker.Container, gate: ExecGate, env: string[]): Promise<Shell> {
  const streams = await gate.pass(async () => {
    const opened = await despite(/is paused/, () =>
      startExec(container, ["/bin/sh", "-c", "echo $$; exec /bin/sh"], env),
    );
    await within(once(opened.stdout, "readable"), HARNESS_LIMIT_MS, "opening a shell");
    return opened;
  });
  const greeting = String(streams.stdout.read() ?? "").trim();
  if (!/^\d+$/.test(greeting)) {
    streams.stdin.destroy();
    throw new HarnessError(`cannot open a shell in the container ${greeting}`.trim());
  }
  const kill = async (): Promise<void> => {
    streams.stdin.destroy();
    // The engine cannot end an exec, but makes each the leader of a process group.
    const end = async (): Promise<void> => {
      const killer = await startExec(container, ["/bin/sh", "-c", `kill -9 -${greeting}`]);
      await within(once(killer.stdout.resume(), "close"), HARNESS_LIMIT_MS, "ending a command");
    };
    await gate.pass(end).catch(() => {});
  };
  return { ...streams, kill };
}

export function containerShells(
  container: Docker.Container,
  gate = new ExecGate(),
  env: string[] = [],
): ShellPool {
  return new ShellPool(() => openShell(container, gate, env));
}

/** Hangs up on a pool's shells, which then end by themselves or with their container. */
export function hangUp(shells: ShellPool): void {
  for (const shell of shells.release()) shell.stdin.destroy();
}

/** Runs a command of the harness's own, which has to succeed. */
export async function mustRun(
  shells: ShellPool,
  what: string,
  command: string,
  inPlace = false,
): Promise<string> {
  const { status, stdout, stderr } = await shells.exec(command, HARNESS_LIMIT_MS, inPlace);
  if (status !== 0) throw new HarnessError(`could not ${what} (${status}): ${stderr.trim()}`);
  return stdout;
}
