import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import pLimit from "p-limit";
import { type Deferred, deferred } from "../../base/deadline.js";
import { HarnessError } from "../../base/errors.js";
import { packageFile } from "../../base/package-files.js";
import type { HubClient } from "./hub-client.js";
import { enterNetwork } from "./namespaces.js";

export interface DialRequest {
  readonly host: string;
  readonly port: number;
  readonly timeoutMs: number;
}

/** The controller's line to a process that makes connections inside a node's network, one at a time. */
export class Dialer {
  private readonly child: ChildProcess;
  private readonly turns = pLimit(1);
  private readonly gone = deferred();
  private answer: Deferred<Socket> | undefined;

  /** `enter` is what `nsenter` needs to get there. */
  constructor(
    private readonly node: string,
    enter: readonly string[],
  ) {
    const program = [process.execPath, packageFile("dist/src/backends/local/dialer.js")];
    // Detached, so that Ctrl-C reaches the controller alone.
    this.child = spawn("nsenter", [...enter, ...program], {
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.child.on("message", (message, socket) =>
      socket ? this.answer?.resolve(socket as Socket) : this.answer?.reject(new HarnessError(`${message}`)),
    );
    const ended = (): void => {
      this.giveUp();
      this.gone.resolve();
    };
    this.child.on("exit", ended).on("error", ended);
  }

  get ended(): Promise<void> {
    return this.gone.promise;
  }

  dial(host: string, port: number, timeoutMs: number): Promise<Socket> {
    return this.turns(() => {
      this.answer = deferred<Socket>();
      this.child.send({ host, port, timeoutMs } satisfies DialRequest, (error) => error && this.giveUp());
      return this.answer.promise;
    });
  }

  close(): Promise<void> {
    this.child.kill("SIGKILL");
    return this.ended;
  }

  private giveUp(): void {
    this.answer?.reject(new HarnessError(`cannot dial from ${this.node}`));
  }
}

/** The dialers of a run. They are outside the hub, so its end does not take them with it. */
export class Dialers {
  private readonly running = new Set<Dialer>();
  private isClosed = false;

  constructor(private readonly hub: HubClient) {}

  /** Nothing, if that node has no network of its own. */
  async start(node: string): Promise<Dialer | undefined> {
    const network = await this.hub.call("networkFile", node);
    if (this.isClosed) throw new HarnessError(`cannot dial from ${node}: the run has ended`);
    if (!network) return undefined;
    const dialer = new Dialer(node, enterNetwork(this.hub.pid, network));
    this.running.add(dialer);
    void dialer.ended.then(() => this.running.delete(dialer));
    return dialer;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.running].map((dialer) => dialer.close()));
  }
}
