import { resolve } from "node:path";
import type { Duplex } from "node:stream";
import { type Deferred, deferred } from "../../base/deadline.js";
import { HarnessError, messageOf } from "../../base/errors.js";
import type { ExecResult, Launch, Life, Machine, NextMarker, NodeFile, Placement } from "../backend.js";
import type { Disk } from "../linux/disk/client.js";
import type { WirePeers } from "../linux/wire/plumbing.js";
import type { Dialer, Dialers } from "./dialer-client.js";
import type { HubClient } from "./hub-client.js";
import { readDirectly, readThroughHub } from "./node-files.js";

/** The controller's handle on a node that lives in the hub. */
export class LocalMachine implements Machine {
  readonly ip: string;
  readonly ports: readonly number[];
  readonly dir: string;
  readonly here: string;
  readonly spare: string;
  /** For the backend to settle when the hub reports the end of the present life. */
  exit: Deferred<number> | undefined;
  private hasLogFiles = false;
  private inside: Promise<Dialer | undefined> | undefined;

  constructor(
    private readonly hub: HubClient,
    private readonly dialers: Dialers,
    private readonly name: string,
    placement: Placement & Pick<Machine, "spare">,
    readonly disk: Disk | undefined,
  ) {
    this.ip = placement.ip;
    this.ports = placement.ports;
    this.dir = placement.dir;
    this.here = placement.here;
    this.spare = placement.spare;
  }

  async start(launch: Launch, hello: string): Promise<Life> {
    const { hub, name } = this;
    const exit = deferred<number>();
    this.exit = exit;
    const { life, session } = await hub.call("start", name, launch, hello);
    return {
      exited: exit.promise,
      session,
      terminate: () => hub.call("signal", life, "SIGTERM"),
      kill: () => hub.call("signal", life, "SIGKILL"),
      pause: () => hub.call("signal", life, "SIGSTOP"),
      resume: () => hub.call("signal", life, "SIGCONT"),
      exec: (command, timeoutMs) => hub.callWaiting(timeoutMs, "exec", life, command, timeoutMs),
      rest:
        process.platform === "linux"
          ? (timeoutMs) => hub.callWaiting(timeoutMs, "rest", life, timeoutMs)
          : undefined,
      trace: () => hub.call("trace", life).then((line) => ({ stdin: line, stdout: line })),
      mark: (next, isLast = false) => hub.call("mark", life, next(), isLast),
    };
  }

  execWhileDown(launch: Launch, timeoutMs: number): Promise<ExecResult> {
    return this.hub.callWaiting(timeoutMs, "execWhileDown", this.name, launch, timeoutMs);
  }

  async follow(paths: readonly string[]): Promise<void> {
    this.hasLogFiles = paths.length > 0;
    if (this.hasLogFiles) await this.hub.call("follow", this.name, paths);
  }

  async mark(next: NextMarker, lifeIsOver: boolean): Promise<void> {
    if (this.hasLogFiles) await this.hub.call("markFiles", this.name, next(), lifeIsOver);
  }

  cut(ips: readonly string[]): Promise<void> {
    return this.hub.call("cut", this.name, ips);
  }

  joinWire(peers: WirePeers): Promise<void> {
    return this.hub.call("joinWire", this.name, peers);
  }

  limitCpu(share: number): Promise<void> {
    return this.hub.call("limitCpu", this.name, share);
  }

  limitMemory(headroomBytes: number | undefined): Promise<void> {
    return this.hub.call("limitMemory", this.name, headroomBytes ?? null);
  }

  runScript(what: string, script: string, { inNetwork = false } = {}): Promise<string> {
    return this.hub.call("runScript", this.name, script, inNetwork).catch((error: unknown) => {
      throw new HarnessError(`could not ${what} of ${this.name}: ${messageOf(error)}`);
    });
  }

  async dropConnections(): Promise<void> {
    await this.hangUp();
    await this.hub.call("dropConnections", this.name);
  }

  wipe(): Promise<void> {
    return this.hub.call("wipe", this.name);
  }

  async readFiles(
    given: string,
    take: (file: NodeFile) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    signal.throwIfAborted();
    const path = resolve(this.dir, given);
    if (this.disk && `${path}/`.startsWith(`${this.dir}/`))
      return readThroughHub(this.hub.pid, path, take, signal);
    await readDirectly(
      path,
      this.hub.root + (await this.hub.call("realPath", this.name, path)),
      take,
      signal,
    );
  }

  async remove(): Promise<void> {
    await this.hangUp();
    await this.disk?.call("close");
    await this.hub.call("remove", this.name);
  }

  async dial(port: number, { from, timeoutMs }: { from?: string; timeoutMs: number }): Promise<Duplex> {
    const dialer = from && (await this.dialers.start(from));
    if (!dialer) return this.hub.callWaiting(timeoutMs, "dial", this.ip, port, timeoutMs);
    return dialer.dial(this.ip, port, timeoutMs).finally(() => dialer.close());
  }

  async dialInside(port: number, timeoutMs: number): Promise<Duplex> {
    this.inside ??= this.dialers.start(this.name);
    const dialer = await this.inside;
    return dialer ? dialer.dial("127.0.0.1", port, timeoutMs) : this.dial(port, { timeoutMs });
  }

  /** Ends the process that dials from inside. */
  private async hangUp(): Promise<void> {
    const { inside } = this;
    this.inside = undefined;
    await (await inside?.catch(() => undefined))?.close();
  }
}
