import { spawn } from "node:child_process";
import { once } from "node:events";
import type { ExecResult, Launch } from "../../backend.js";
import { launchScript } from "../../launch-script.js";
import type { Shell } from "../../shell-pool.js";
import { ShellPool } from "../../shell-pool.js";
import type { NodeFolders } from "./folders.js";
import { writeOwnFiles } from "./given-files.js";
import { liftMemoryLimit, limitMemory } from "./memory-limit.js";
import type { Site } from "./network.js";
import type { OutputRelay } from "./output-relay.js";
import type { ProcessTree, TreeSignal } from "./process-tree.js";
import { exitOf, signalIfAlive } from "./process-tree.js";
import { awaitRest } from "./rest.js";
import { Throttle } from "./throttle.js";

async function openShell(
  [program = "", ...args]: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<Shell> {
  const child = spawn(program, args, { cwd, env, detached: true });
  const exited = exitOf(child);
  await once(child, "spawn");
  const kill = async (): Promise<void> => {
    if (child.exitCode === null && child.signalCode === null) signalIfAlive(-Number(child.pid), "SIGKILL");
    await exited;
  };
  return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, kill };
}

/** One life of a local node: its processes, the relay of their output, and shells beside them. */
export class HubLife {
  readonly exited: Promise<number>;
  private readonly throttle: Throttle;
  private cpuShare = 1;
  private isPaused = false;

  static async start(site: Site, folders: NodeFolders, launch: Launch, relay: OutputRelay): Promise<HubLife> {
    const { dir: cwd, spare } = folders;
    const env = { ...process.env, ...launch.env };
    try {
      const files = writeOwnFiles(cwd, launch.files ?? {});
      const script = launchScript(launch.command);
      const tree = await site.spawn({ script, cwd, spare, env, files, ...relay.writeEnds });
      return new HubLife(tree, relay, new ShellPool(() => openShell(tree.shell, cwd, env)));
    } catch (error) {
      relay.close();
      throw error;
    }
  }

  private constructor(
    private readonly tree: ProcessTree,
    readonly relay: OutputRelay,
    private readonly shells: ShellPool,
  ) {
    this.throttle = new Throttle(tree.groups);
    this.exited = tree.exited.finally(async () => {
      this.limitCpu(1);
      relay.close();
      await this.closeShells();
    });
  }

  get session(): number | undefined {
    return this.tree.session;
  }

  limitCpu(share: number): void {
    this.cpuShare = share;
    this.throttle.set(this.isPaused ? 1 : share);
  }

  /** Returns the limit that a later life should start with, if any. */
  async limitMemory(headroomBytes: number | null): Promise<number | undefined> {
    if (headroomBytes !== null) return limitMemory(this.tree.members(), headroomBytes);
    await liftMemoryLimit(this.tree.members());
    return undefined;
  }

  exec(command: string, timeoutMs: number): Promise<ExecResult> {
    return this.shells.exec(command, timeoutMs);
  }

  rest(timeoutMs: number): Promise<void> {
    return awaitRest(this.tree, timeoutMs);
  }

  async signal(signal: TreeSignal): Promise<void> {
    // Our shells would get the signal too, and `nsenter` stops for good when its child is stopped.
    await this.closeShells();
    if (signal === "SIGSTOP" || signal === "SIGCONT") {
      this.isPaused = signal === "SIGSTOP";
      this.limitCpu(this.cpuShare);
    }
    await this.tree.signal(signal);
  }

  private async closeShells(): Promise<void> {
    await Promise.all(this.shells.release().map((shell) => shell.kill()));
  }
}
