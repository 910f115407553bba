// Loaded with `--require` into the program's process. The build makes one file of it, which needs only Node.
import { isMainThread } from "node:worker_threads";
import { messageOf } from "../../../base/errors.js";
import { ORDERS_VARIABLE, type Orders } from "../orders.js";
import { warn } from "./taps/output.js";

const OWN_OPTION = /--require "(?:[^"\\]|\\.)*preload\.cjs" ?/;

function obey(orders: Orders): void {
  const { env } = process;
  const nodeOptions = (env.NODE_OPTIONS ?? "").replace(OWN_OPTION, "");
  // In a run, the Node.js processes that this one starts get captures of their own.
  if (orders.mode !== "life") {
    delete env[ORDERS_VARIABLE];
    if (nodeOptions) env.NODE_OPTIONS = nodeOptions;
    else delete env.NODE_OPTIONS;
  }
  try {
    const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
    if (major < 20 || (major === 20 && minor < 19)) throw new Error("that needs Node 20.19 or later");
    // Not imported above, since it reaches into Node's internals as it loads.
    (require("./install.js") as typeof import("./install.js")).install(orders, nodeOptions);
  } catch (error) {
    warn(
      `cannot ${orders.mode === "playback" ? "play in" : "capture"} this process of Node ${process.version}: ${messageOf(error)}`,
    );
    // With nothing between it and the world, the program must not run.
    if (orders.mode === "playback") process.exit(1);
  }
}

const given = process.env[ORDERS_VARIABLE];
if (given && isMainThread) obey(JSON.parse(given));
