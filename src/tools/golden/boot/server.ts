import type { Duplex } from "node:stream";
import type { Launch, Life } from "../../../backends/backend.js";
import { HARNESS_LIMIT_MS } from "../../../backends/harness-limits.js";
import { poll, race, TIMED_OUT, within } from "../../../base/deadline.js";
import { formatDuration } from "../../../base/duration.js";
import { describeExit } from "../../../base/exit-status.js";
import { excerpt, printable } from "../../../base/printable.js";
import { NodeLog } from "../../../cluster/node-log.js";
import { isRefusal, Misbehaviour, type Peer } from "../talk/peer.js";
import type { ServerMachine } from "./machines.js";

const DIAL_LIMIT_MS = 5000;
/** A server that polls never rests, and must not hold up every step for long. */
const REST_LIMIT_MS = 1000;

/** One boot of one side. */
export class Server implements Peer {
  readonly rest: Peer["rest"];
  /** Set once it has ended by itself. */
  status: number | undefined;
  /** The connection that showed the port to be open. The first client gets it, so the server never sees a probe. */
  private first: Duplex | undefined;

  static async start(slot: ServerMachine, launch: Launch, port: number): Promise<Server> {
    slot.life++;
    const hello = slot.intake.markers.issue();
    return new Server(slot, await slot.machine.start(launch, hello.text), port, hello.arrived);
  }

  private constructor(
    private readonly slot: ServerMachine,
    private readonly life: Life,
    private readonly port: number,
    private readonly hello: Promise<void>,
  ) {
    const { rest } = life;
    this.rest = rest && (() => rest(REST_LIMIT_MS));
    life.exited.then(
      (status) => {
        this.status = status;
      },
      () => {},
    );
  }

  /** Why it does not listen, or nothing once it does. */
  async awaitPort(bootMs: number, signal: AbortSignal): Promise<string | undefined> {
    const isDecided = async (): Promise<boolean> => {
      this.first = await this.tryDial();
      return this.first !== undefined || this.status !== undefined;
    };
    await poll(isDecided, bootMs, signal);
    if (this.first) return undefined;
    if (this.status === undefined)
      return `did not listen on port ${this.port} within ${formatDuration(bootMs)}`;
    const hint = this.status === 0 ? " (a server must stay in the foreground)" : "";
    return `exited with ${describeExit(this.status)} before it listened on port ${this.port}${hint}`;
  }

  async dial(): Promise<Duplex> {
    const { first } = this;
    this.first = undefined;
    const socket = first ?? (await this.tryDial());
    if (!socket) throw new Misbehaviour("refused a connection");
    return socket;
  }

  /** Whether it still takes connections. A dying server's sockets close some time before there is news of its exit. */
  async isListening(): Promise<boolean> {
    await this.rest?.();
    return (await this.tryDial())?.destroy() !== undefined;
  }

  async exitWithin(timeoutMs: number, signal: AbortSignal): Promise<number | undefined> {
    const status = await race(this.life.exited, timeoutMs, signal);
    return status === TIMED_OUT ? undefined : status;
  }

  /** Ends it and clears its slot. Resolves with the last lines that it printed. */
  async tearDown(): Promise<string[]> {
    const { name, machine, intake, store, life } = this.slot;
    const log = new NodeLog(name, machine, intake);
    this.first?.destroy();
    // Until its output has opened, there is no end of it to wait for.
    await log.awaitMarker(this.hello).finally(() => this.life.kill());
    await within(this.life.exited, HARNESS_LIMIT_MS, "ending a server");
    await machine.wipe();
    await log.awaitMarker(this.hello.then(() => intake.outputEnded(name)));
    return store
      .tail(name)
      .flatMap((record) => (record.life === life ? printable(excerpt(record.message)) : []));
  }

  private async tryDial(): Promise<Duplex | undefined> {
    try {
      const socket = await this.slot.machine.dialInside(this.port, DIAL_LIMIT_MS);
      socket.allowHalfOpen = true;
      return socket.on("error", () => {});
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }
}
