// A program of its own: connects from the network namespace that it runs in, and hands the sockets over.
// It ends when its channel closes.
import { messageOf } from "../../base/errors.js";
import { connectPaused } from "../linux/connect.js";
import type { DialRequest } from "./dialer-client.js";

process.on("message", ({ host, port, timeoutMs }: DialRequest) => {
  connectPaused(host, port, timeoutMs).then(
    (socket) => process.send?.("connected", socket),
    (error: unknown) => process.send?.(messageOf(error)),
  );
});
process.on("disconnect", () => process.exit());
