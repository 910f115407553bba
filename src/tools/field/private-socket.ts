// Unix sockets in a folder, reached by way of /proc, since a socket's own path may have only 107 bytes.
import { once } from "node:events";
import { closeSync, openSync, rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";

/** Resolves with the means to close it and all its connections. */
export async function listenIn(
  folder: string,
  name: string,
  onConnection: (socket: Socket) => void,
): Promise<() => Promise<void>> {
  const fd = openSync(folder, "r");
  const path = `/proc/self/fd/${fd}/${name}`;
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)).on("error", () => {}));
    onConnection(socket);
  });
  rmSync(path, { force: true });
  await once(server.listen(path), "listening");
  return async () => {
    for (const socket of sockets) socket.destroy();
    await once(server.close(), "close");
    closeSync(fd);
  };
}

export async function dialIn(folder: string, name: string): Promise<Socket> {
  const fd = openSync(folder, "r");
  try {
    const socket = connect(`/proc/self/fd/${fd}/${name}`);
    await once(socket, "connect");
    return socket;
  } finally {
    closeSync(fd);
  }
}
