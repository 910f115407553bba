// The hub's entry: serves the controller's calls, and cleans up when the controller hangs up or dies.

import { Server, Socket } from "node:net";
import { messageOf } from "../../../base/errors.js";
import { Pending } from "../../../base/pending.js";
import type { HubMessage, HubRequest } from "../hub-protocol.js";
import { Hub } from "./hub.js";
import type { HubSettings } from "./settings.js";

function send(message: HubMessage, handle?: Server | Socket): void {
  if (!process.connected) return;
  process.send?.(message, handle, () => {
    if (handle instanceof Server) handle.close();
  });
}

const working = new Pending();
let kept = false;
const hub = new Hub(JSON.parse(process.argv[2] ?? "") as HubSettings, send, () => {
  kept = true;
});

async function serve({ id, method, args }: HubRequest): Promise<void> {
  try {
    const value: unknown = await Reflect.apply(hub[method], hub, args);
    if (value instanceof Server || value instanceof Socket) send({ type: "result", id }, value);
    else send({ type: "result", id, value });
  } catch (error) {
    send({ type: "error", id, message: messageOf(error) });
  }
}

async function cleanUp(): Promise<void> {
  await working.ended();
  await hub.close().finally(() => process.exit());
}

process.on("message", (request: HubRequest) => {
  const served = serve(request);
  // What is being created must exist before it can be removed. A command, a dial or a wait need not finish.
  if (["exec", "execWhileDown", "dial", "rest"].includes(request.method)) return;
  void working.add(served);
});
process.on("disconnect", () => (kept ? undefined : cleanUp()));
process.on("SIGHUP", cleanUp).on("SIGTERM", cleanUp).on("SIGINT", cleanUp);
process.on("uncaughtException", (error) =>
  send({ type: "trouble", message: `in the hub: ${error.message}` }),
);
if (!process.connected) void cleanUp();
