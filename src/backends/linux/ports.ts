import { once } from "node:events";
import { createServer } from "node:net";
import { codeOf } from "../../base/errors.js";

/** Whether something has this TCP port on loopback. It finds out without connecting. */
export async function isPortTaken(port: number): Promise<boolean> {
  const server = createServer((socket) => socket.destroy()).listen(port, "127.0.0.1");
  const isTaken = await once(server, "listening").then(
    () => false,
    (error: unknown) => codeOf(error) === "EADDRINUSE",
  );
  await new Promise((resolve) => server.close(resolve));
  return isTaken;
}
