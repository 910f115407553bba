// A program of its own: connects from the network namespace that it runs in, and hands the socket over.
import { messageOf } from "../../errors.js";
import { connectPaused } from "../connect.js";

const [host = "", port, timeoutMs] = process.argv.slice(2);
connectPaused(host, Number(port), Number(timeoutMs)).then(
  (socket) => process.send?.("connected", socket, () => process.disconnect()),
  (error: unknown) => process.send?.(messageOf(error), () => process.disconnect()),
);
