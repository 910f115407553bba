import { randomInt } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { type Duplex, PassThrough } from "node:stream";

/** Above the nodes' own ports and below those for outgoing connections, as far as there is room. */
export function drawSyslogPort(): number {
  return randomInt(20_000, 30_000);
}

/**
 * The run's syslog receiver. It listens on no network: all that it reads has come through SSH, and is
 * handed to it as a connection from the address of the host that sent it.
 */
export class LogPort {
  readonly server: Server = createServer();

  connect(remoteAddress: string): Duplex {
    const stream = Object.assign(new PassThrough(), { remoteAddress });
    this.server.emit("connection", stream);
    return stream;
  }
}

/** Listens at the controller's end of a forwarded port. Returns the means to stop, and to end its connections. */
export async function listenAt(path: string, accept: (socket: Socket) => void): Promise<() => void> {
  const sockets = new Set<Socket>();
  rmSync(path, { force: true });
  const server = createServer((socket) => {
    sockets.add(socket);
    accept(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
  }).listen(path);
  await once(server, "listening");
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
