// The process of one job of `run --jobs`. It does a run, and tells its parent of each event.
import { deferred, unlessAborted } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { DISMISSED } from "../../run/controller.js";
import type { Order, Word } from "../../run/jobs/protocol.js";
import { runMonkey } from "../monkey.js";
import { catchInterruption } from "./interruption.js";
import { guarding } from "./terminal-caller.js";
import { Watchdog } from "./watchdog.js";

const [stop, options] = [new AbortController(), deferred<unknown>()];
let hook = deferred();
let said: Promise<unknown> = Promise.resolve();

function say(word: Word): void {
  said = new Promise((resolve) => (process.connected ? process.send?.(word, resolve) : resolve(null)));
}

process.on("message", (order: Order) => {
  if (order.type === "run") options.resolve(order.options);
  else if (order.type === "go on") hook.resolve();
  else stop.abort(order.type === "dismiss" ? DISMISSED : undefined);
});
// The run has been killed, so nobody would learn how to enter a cluster that was kept.
process.on("disconnect", () => stop.abort(DISMISSED));
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
if (!process.connected) process.exit();

await runMonkey(await options.promise, {
  ...guarding(new Watchdog()),
  signal: AbortSignal.any([stop.signal, catchInterruption().signal]),
  reporterFor: () => (event) => say({ type: "event", event }),
  onFailure(evidence, signal) {
    hook = deferred();
    say({ type: "failure", evidence });
    return unlessAborted(hook.promise, signal).catch(() => {});
  },
}).catch((error: unknown) => say({ type: "trouble", message: messageOf(error) }));
await said;
// A user's test may have left a timer behind.
process.exit();
