// An engine behind `ssh://`. The user's own `ssh` is run, so its configuration, agent and known hosts apply.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { get } from "node:http";
import { connect, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { killGroup } from "../../../base/proc.js";
import { commandLine } from "../../../base/shell-words.js";
import { runSsh, sshArguments } from "../../linux/ssh.js";
import type { SshEndpoint } from "./endpoint.js";

/** The status of `ssh` when the trouble is its own and not the command's. */
const SSH_FAILED = 255;
/** Its input ends when the controller dies, and then it removes its folder, `$0`. */
const TUNNEL = 'ssh "$@"; rm -rf "$0"';
/** One socket for both directions, so that it can be half closed like any other. */
const ON_ONE_SOCKET = 'exec ssh "$@" <&3 >&3 3>&-';

function answersAt(socketPath: string, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    get({ socketPath, path: "/_ping", agent: false, signal }, (response) => {
      response.resume();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}

/**
 * A run holds several connections for each node, so they share one `ssh` that forwards the engine's socket.
 * Where the host allows no forwarding, each gets an `ssh` of its own, as with Docker's command line.
 */
export class SshWay {
  private readonly closing = new AbortController();
  /** Resolves with the tunnel's socket, or with nothing if there can be no tunnel. */
  private tunnel: Promise<string | undefined> | undefined;

  constructor(private readonly endpoint: SshEndpoint) {}

  async connect(): Promise<Socket> {
    this.tunnel ??= this.prepare().catch((error: unknown) => {
      this.tunnel = undefined;
      throw error;
    });
    const path = await this.tunnel;
    this.closing.signal.throwIfAborted();
    if (path) return connect(path);
    const child = spawn("sh", ["-c", ON_ONE_SOCKET, "sh", ...this.args(this.dialCommand)], {
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    });
    const socket = child.stdio[3] as Socket;
    child.on("error", (error) => socket.destroy(error)).unref();
    return socket.on("close", () => child.kill());
  }

  close(): void {
    this.closing.abort();
  }

  private get dialCommand(): string {
    const { socket } = this.endpoint;
    return commandLine(["docker", ...(socket ? ["--host", `unix://${socket}`] : []), "system", "dial-stdio"]);
  }

  private args(command: string, more: readonly string[] = []): string[] {
    const { host, port, user } = this.endpoint;
    return sshArguments({ name: host, user, port: port ? Number(port) : undefined }, more, command);
  }

  private run(command: string): Promise<string> {
    return runSsh(`ssh ${this.endpoint.host}`, this.args(command), "", this.closing.signal);
  }

  private async prepare(): Promise<string | undefined> {
    const socket = this.endpoint.socket ?? (await this.askForSocket());
    const path = socket && (await this.forward(socket));
    if (path) return path;
    await this.run(this.dialCommand);
    return undefined;
  }

  private async askForSocket(): Promise<string | undefined> {
    const stdout = await this.run("docker context inspect --format '{{.Endpoints.docker.Host}}'").catch(
      (error: Error) => {
        if (typeof error.cause !== "number" || error.cause === SSH_FAILED) throw error;
        return "";
      },
    );
    return /^unix:\/\/(\/.+)$/m.exec(stdout)?.[1];
  }

  private async forward(socket: string): Promise<string | undefined> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    const folder = mkdtempSync(join(tmpdir(), "monkey-ssh-"));
    const path = join(folder, "s");
    // Through a master of the user's, the forwarding would outlast the run.
    const args = this.args("echo; exec cat", [
      "-o",
      "ControlPath=none",
      "-o",
      "ClearAllForwardings=no",
      "-L",
      `${path}:${socket}`,
    ]);
    // In a group of its own, Ctrl-C spares it, and the cluster can still be removed through it.
    const child = spawn("sh", ["-c", TUNNEL, folder, ...args], {
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
    });
    const end = (): void => endTunnel(child, folder);
    signal.addEventListener("abort", end);
    const exited = once(child, "exit").finally(() => signal.removeEventListener("abort", end));
    await Promise.race([once(child.stdout, "data"), exited]);
    if (!(await answersAt(path, signal))) return void end();
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket]) handle.unref();
    void exited.then(() => {
      this.tunnel = undefined;
    });
    return path;
  }
}

function endTunnel(child: ChildProcess, folder: string): void {
  killGroup(child);
  rmSync(folder, { recursive: true, force: true });
}
