import type { Duplex } from "node:stream";
import type Docker from "dockerode";
import { poll, within } from "../../../base/deadline.js";
import { codeOf, HarnessError, messageOf } from "../../../base/errors.js";
import { parseHeader } from "../../../log/syslog/parser.js";
import { HARNESS_LIMIT_MS, PING_LIMIT_MS } from "../../harness-limits.js";
import type { ExecStreams } from "../engine/exec.js";
import type { Gateway } from "../gateway.js";
import { startHarnessContainer } from "../harness-container.js";
import { startProgram } from "../helper.js";
import type { Site } from "../run.js";
import { type Arrival, type DialRequest, Trunk } from "./trunk.js";

/** The port registered for syslog over TCP. No node is given it. */
const LOG_PORT = 601;
/** Nothing listens there, so a refusal is the answer. */
const CLOSED_PORT = 1;
/** Well below the second that TCP would wait before it tried again. */
const KNOCK_MS = 250;

/**
 * Stands in for the controller on the run's network, in a container. Log connections and dialled ones all
 * travel on the standard input and output of its program, and so through the engine's API.
 */
export class Relay implements Gateway {
  readonly port = LOG_PORT;
  readonly isDirect = false;
  private readonly trunk: Trunk<DialRequest, Arrival>;

  static async start(site: Site, number: number): Promise<Relay> {
    const what = site.docker.address.isOneOfSeveral
      ? `the relay on ${site.docker.address.name}`
      : "the relay";
    const name = `${site.run.id}-relay.${number}`;
    const { container, ip } = await startHarnessContainer(site, what, { name, Cmd: ["sleep", "infinity"] });
    const relay = new Relay(
      site,
      what,
      container,
      ip,
      await startProgram(container, "relay", [ip, `${LOG_PORT}`]),
    );
    await relay.reaches(ip, HARNESS_LIMIT_MS);
    return relay;
  }

  private constructor(
    readonly site: Site,
    readonly what: string,
    readonly container: Docker.Container,
    readonly ip: string,
    private readonly streams: ExecStreams,
  ) {
    const { logServer, host, closing } = site.run;
    this.trunk = new Trunk({
      input: streams.stdout,
      output: streams.stdin,
      parity: 0,
      onChannel({ address, datagram }, channel) {
        if (datagram === undefined)
          logServer.emit("connection", Object.assign(channel, { remoteAddress: address }));
        else {
          channel.destroy();
          host.onUdp({ address, host: parseHeader(Buffer.from(datagram, "latin1"))?.host });
        }
      },
    });
    streams.stderr.resume();
    void this.trunk.ended.then(() => {
      if (!closing.aborted)
        host.onTrouble(new HarnessError(`the connection to ${what} broke, so lines may have been lost`));
    });
  }

  async dial(ip: string, port: number, timeoutMs: number): Promise<Duplex> {
    const channel = this.trunk.open({ ip, port, timeoutMs });
    try {
      await within(channel.accepted, timeoutMs + PING_LIMIT_MS, "its answer");
      return channel;
    } catch (error) {
      channel.destroy();
      if (codeOf(error) || !(error instanceof Error) || error.message.includes("ETIMEDOUT")) throw error;
      throw new HarnessError(`${this.what} stopped answering\n${messageOf(error)}`);
    }
  }

  /** Whether packets get to this address and back. It rejects if the relay itself does not answer. */
  reaches(ip: string, timeoutMs: number): Promise<boolean> {
    return this.dial(ip, CLOSED_PORT, timeoutMs).then(
      (socket) => Boolean(socket.destroy()),
      (error: unknown) => {
        if (error instanceof HarnessError) throw error;
        return codeOf(error) === "ECONNREFUSED";
      },
    );
  }

  /** Like `reaches`, but it knocks again and again. */
  comesToReach(ip: string, limitMs: number): Promise<boolean> {
    return poll(() => this.reaches(ip, KNOCK_MS), limitMs, this.site.run.closing);
  }

  hangUp(): void {
    this.streams.stdin.destroy();
  }
}
