import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { config } from "./config.mjs";
import type { Envelope, PeerMessage, Reply, Request } from "./messages.mjs";

const MAX_UNSENT_BYTES = 1024 * 1024;
const IDLE_CONNECTION_MS = 30_000;
const LIFE = randomUUID();

const links = new Map<string, Socket>();

/** Sends without waiting. A message that cannot go now is dropped, as the protocol repeats what matters. */
export function send(to: string, message: PeerMessage): void {
  let link = links.get(to);
  if (!link || link.destroyed) {
    const { ip, port = 0 } = config.peers.find(({ name }) => name === to) ?? {};
    link = connect({ host: ip, port, noDelay: true }).on("error", () => {});
    links.set(to, link.resume());
  }
  const envelope: Envelope = { ...message, from: config.self.name, life: LIFE };
  if (link.writable && link.writableLength < MAX_UNSENT_BYTES) link.write(`${JSON.stringify(envelope)}\n`);
}

export function broadcast(message: PeerMessage): void {
  for (const { name } of config.peers) send(name, message);
}

/** The next message opens a new connection, which is quicker than waiting for TCP to try again. */
export function hangUp(to: string): void {
  links.get(to)?.destroy();
}

export interface Handlers {
  peer(message: Envelope): void;
  client(request: Request): Promise<Reply>;
}

function parse(line: string): Envelope | Request | undefined {
  try {
    const message: unknown = JSON.parse(line);
    return typeof message === "object" && message !== null ? (message as Envelope | Request) : undefined;
  } catch {
    // The last line of a peer that was killed may be cut short.
    return undefined;
  }
}

/** Peers and clients share one port, and send one JSON object a line. */
export function listen(handlers: Handlers, onListening: () => void): void {
  createServer({ noDelay: true }, (socket) => {
    socket.setTimeout(IDLE_CONNECTION_MS, () => socket.destroy()).on("error", () => {});
    const lines = createInterface({ input: socket }).on("error", () => {});
    lines.on("line", async (line: string) => {
      const message = parse(line);
      if (message && "from" in message) return handlers.peer(message);
      const reply: Reply = message
        ? await handlers.client(message)
        : { ok: false, error: "not a JSON object" };
      socket.write(`${JSON.stringify(reply)}\n`);
    });
  }).listen(config.self.port, config.self.ip, onListening);
}
