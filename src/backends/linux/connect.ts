import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { race, TIMED_OUT } from "../../base/deadline.js";

/** Connects without reading, so that the socket can go to another process with no byte lost. */
export async function connectPaused(host: string, port: number, timeoutMs: number): Promise<Socket> {
  const socket = connect({ host, port, noDelay: true }).pause();
  if ((await race(once(socket, "connect"), timeoutMs)) !== TIMED_OUT) return socket;
  socket.destroy();
  throw new Error(`connect ETIMEDOUT ${host}:${port}`);
}
