import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { readyFrame, senderOf } from "./frame.js";
import { Link, type WirePlan } from "./link.js";
import { INNER_WIRE, WIRE_PORT } from "./plumbing.js";

const MAX_PACKETS_HELD = 20_000;
const SOCKET_BUFFER_BYTES = 4 * 1024 * 1024;

interface Held {
  readonly frame: Buffer;
  readonly to: string;
  readonly due: number;
}

/** A hop in user space between the nodes of one run, which drops, delays and paces their packets. */
export class Wire {
  /** How many packets it has dropped or held back. */
  struck = 0;
  private ips = new Set<string>();
  private links = new Map<string, Link>();
  /** In the order in which they are due. */
  private readonly held: Held[] = [];
  private timer: NodeJS.Timeout | undefined;

  /** `taps` is where the nodes divert their packets. With `inner`, it is in the node at that address. */
  static async open(ip: string, taps: "departures" | "arrivals" | "inner"): Promise<Wire> {
    const socket = createSocket({ type: "udp4", recvBufferSize: SOCKET_BUFFER_BYTES });
    await once(socket.bind(taps === "inner" ? INNER_WIRE : { address: ip, port: WIRE_PORT }), "listening");
    return new Wire(socket, taps !== "departures", taps === "inner" ? ip : undefined);
  }

  private constructor(
    private readonly socket: Socket,
    private readonly getsArrivals: boolean,
    private readonly host: string | undefined,
  ) {
    // A packet that cannot be sent is a packet lost.
    socket.on("error", () => {}).on("message", (frame, { address }) => this.receive(frame, host ?? address));
  }

  plan({ ips, links }: WirePlan): void {
    this.ips = new Set(ips);
    this.links = new Map(links.map((link) => [`${link.from}>${link.to}`, new Link(link)]));
  }

  /** `tapped` is the node that has diverted it. */
  private receive(frame: Buffer, tapped: string): void {
    const written = this.ips.has(tapped) ? readyFrame(frame) : undefined;
    if (!written) return;
    const hasArrived = this.getsArrivals && written !== "everyone";
    const [from, addressee] = hasArrived ? [senderOf(frame), tapped] : [tapped, written];
    if (!this.ips.has(from)) return;
    const now = performance.now();
    for (const to of addressee === "everyone" ? this.ips : [addressee]) {
      if (to === from || !this.ips.has(to)) continue;
      const link = this.links.get(`${from}>${to}`);
      const due = link ? link.arrivalOf(frame.length, now) : now;
      if (due !== now) this.struck++;
      if (due === undefined) continue;
      if (due <= now) this.send(frame, to);
      else if (this.held.length < MAX_PACKETS_HELD) this.hold({ frame, to, due });
    }
  }

  private send(frame: Buffer, to: string): void {
    this.socket.send(frame, WIRE_PORT, this.host ? "127.0.0.1" : to);
  }

  private hold(packet: Held): void {
    const at = this.held.findLastIndex(({ due }) => due <= packet.due) + 1;
    this.held.splice(at, 0, packet);
    if (at === 0) this.release();
  }

  private release(): void {
    const now = performance.now();
    const waiting = this.held.findIndex(({ due }) => due > now);
    for (const { frame, to } of this.held.splice(0, waiting < 0 ? this.held.length : waiting))
      this.send(frame, to);
    clearTimeout(this.timer);
    if (this.held[0]) this.timer = setTimeout(() => this.release(), Math.ceil(this.held[0].due - now));
  }
}
