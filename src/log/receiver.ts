import type { Server, Socket } from "node:net";
import { Framer } from "./framer.js";
import type { SyslogHeader } from "./parser.js";
import { parseHeader } from "./parser.js";
import { INFO } from "./record.js";

/** Takes what one connection delivers. */
export interface Sender {
  /** `body` is the message's bytes. A frame with no header comes with that of the frame before it. */
  message(header: Omit<SyslogHeader, "start">, body: Buffer): void;
  closed(): void;
}

export interface Connection {
  readonly address: string;
  readonly framer: Framer;
}

/** Receives syslog over TCP on a listening server, which a backend may have opened on its own network. */
export class SyslogReceiver {
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly server: Server,
    accept: (connection: Connection) => Sender,
  ) {
    server.on("connection", (socket) => {
      let last: Omit<SyslogHeader, "start"> = { severity: INFO };
      const framer = new Framer((frame) => {
        const header = parseHeader(frame);
        last = header ?? last;
        sender.message(last, frame.subarray(header?.start ?? 0));
      });
      const sender = accept({ address: socket.remoteAddress?.replace(/^::ffff:/, "") ?? "", framer });
      this.sockets.add(socket);
      socket.on("data", (chunk: Buffer) => framer.push(chunk));
      // A reset ends the stream like any other close, which follows it.
      socket.on("error", () => {});
      socket.on("close", () => {
        this.sockets.delete(socket);
        framer.end();
        sender.closed();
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
