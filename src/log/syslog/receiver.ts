import type { Server, Socket } from "node:net";
import { INFO } from "../record.js";
import { Framer } from "./framer.js";
import { parseHeader, type SyslogHeader } from "./parser.js";

const NO_HEADER: SyslogHeader = {
  severity: INFO,
  host: undefined,
  app: undefined,
  lead: undefined,
  start: 0,
  isPadded: false,
};

/** Takes what one connection delivers. */
export interface Sender {
  /** A frame with no header continues the one before it, and comes with that one's. */
  message(header: SyslogHeader, bytes: Buffer, from: number, to: number): void;
  closed?(): void;
}

export interface Connection {
  readonly address: string;
  readonly framer: Framer;
}

/** Where a message's text starts, after the second space that rsyslog's RFC 5424 template puts before it. */
export function unpadded({ isPadded }: SyslogHeader, from: number): number {
  return isPadded ? from + 1 : from;
}

/** Receives syslog over TCP on a listening server, which a backend may have opened on its own network. */
export class SyslogReceiver {
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly server: Server,
    accept: (connection: Connection) => Sender,
  ) {
    server.on("connection", (socket) => {
      let last = NO_HEADER;
      const framer = new Framer((bytes, from, to) => {
        last = parseHeader(bytes, from, to) ?? { ...last, lead: undefined, start: from, isPadded: false };
        sender.message(last, bytes, last.start, to);
      });
      const sender = accept({ address: socket.remoteAddress?.replace(/^::ffff:/, "") ?? "", framer });
      this.sockets.add(socket);
      // Each chunk is dealt with before the next is read, so a flood backs up to its sender.
      socket.on("data", (chunk: Buffer) => framer.push(chunk));
      // A reset ends the stream like any other close, which follows it.
      socket.on("error", () => {});
      socket.on("close", () => {
        this.sockets.delete(socket);
        framer.end();
        sender.closed?.();
      });
    });
  }

  async close(): Promise<void> {
    this.server.close();
    await Promise.all(
      [...this.sockets].map((socket) => new Promise((resolve) => socket.once("close", resolve).destroy())),
    );
  }
}
