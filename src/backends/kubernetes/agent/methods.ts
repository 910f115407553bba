// What the agent does in a pod at the controller's call.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants, openSync, writeSync } from "node:fs";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { FileFollower } from "../../linux/log-files/follower.js";
import { openPipe } from "../../linux/named-pipe.js";
import { OutputRelay } from "../../linux/output-relay.js";
import type { Channel } from "../../linux/relay/channel.js";
import { relaySyslog } from "../../linux/relay/server.js";
import type { Arrival } from "../../linux/relay/trunk.js";
import type { WirePlan } from "../../linux/wire/link.js";
import { Wire } from "../../linux/wire/wire.js";
import { PULSE_PATH, type Pulse } from "./terms.js";

export class AgentMethods {
  private readonly pulses = openSync(PULSE_PATH, constants.O_RDWR);
  private isKept = false;
  private output: OutputRelay | undefined;
  private follower: FileFollower | undefined;
  private wire: Promise<Wire> | undefined;

  /** `connect` opens a connection to the controller's log server. */
  constructor(private readonly connect: (arrival: Arrival) => Channel) {}

  pulse(word: Pulse): void {
    if (!this.isKept) writeSync(this.pulses, `${word}\n`);
    this.isKept ||= word === "keep";
  }

  /** Whether no other run has the pod. The name belongs to the pod's network, and is free again once its agent has ended. */
  claimPod(): Promise<boolean> {
    const server = createServer((socket) => socket.destroy()).listen("\0fuzzy-monkey");
    return once(server, "listening").then(
      () => true,
      () => false,
    );
  }

  async run(script: string): Promise<{ status: number; stdout: string; stderr: string }> {
    const child = spawn("sh");
    child.stdin.on("error", () => {}).end(`{ ${script}\n} </dev/null`);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "exit"),
    ]);
    return { status, stdout, stderr };
  }

  async takeSyslog(ip: string, port: number): Promise<void> {
    await relaySyslog(ip, port, this.connect);
  }

  async planWire(ip: string, plan: WirePlan): Promise<void> {
    this.wire ??= Wire.open(ip, "inner");
    (await this.wire).plan(plan);
  }

  async countStruck(): Promise<number> {
    return (await this.wire)?.struck ?? 0;
  }

  /** Forwards what a life writes to two named pipes, on a log connection of its own. */
  openOutput(tag: string, stdout: string, stderr: string, hello: string): void {
    this.output = new OutputRelay(this.connect({ address: "" }), tag, [openPipe(stdout), openPipe(stderr)]);
    this.output.mark(hello);
  }

  markOutput(marker: string, isLast: boolean): void {
    this.output?.mark(marker, isLast);
  }

  closeOutput(): void {
    this.output?.close();
    this.output = undefined;
  }

  async followFiles(tag: string, paths: readonly string[]): Promise<void> {
    this.follower = await FileFollower.start(this.connect({ address: "" }), tag, paths);
  }

  async markFiles(marker: string, lifeIsOver: boolean): Promise<void> {
    await this.follower?.mark(marker, lifeIsOver);
  }
}
