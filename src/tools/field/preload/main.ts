// Loaded with `--require` into the program's process. The build makes one file of it, which needs only Node.
// It comes before the preload of a capture, and keeps the functions that it needs, so a capture sees nothing of it.
import { isMainThread } from "node:worker_threads";
import { messageOf } from "../../../base/errors.js";
import { FIELD_VARIABLE, type FieldOrders, RUNTIME } from "../orders.js";

function obey(given: string): void {
  try {
    const orders: FieldOrders | null = JSON.parse(given);
    if (!orders) return;
    const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
    if (major < 20 || (major === 20 && minor < 19)) throw new Error("that needs Node 20.19 or later");
    // Not imported above, since it reaches into Node's internals as it loads.
    const { runtimeFor } = require("./runtimes.js") as typeof import("./runtimes.js");
    Object.defineProperty(globalThis, RUNTIME, { value: runtimeFor(orders) });
  } catch (error) {
    process.stderr.write(
      `fuzzy-monkey field: cannot validate this process of Node ${process.version}: ${messageOf(error)}\n`,
    );
  }
}

const given = process.env[FIELD_VARIABLE];
if (given && isMainThread) obey(given);
