// The watchdog's own thread. It counts its ticks and not the time, so a process that was stopped is not stuck.

import { writeSync } from "node:fs";
import { type Debugger, Session } from "node:inspector";
import { parentPort, workerData } from "node:worker_threads";
import { appendEvent } from "../../journal/journal-file.js";
import type { WatchdogOrders } from "./watchdog.js";

const { shared, tickMs, stuckTicks, lostTicks, lastWords, ruling } = workerData as WatchdogOrders;

/** Stops the main thread where it is, has it rule on its own stack, and ends what it is running if it says so. */
function breakIn(done: () => void): void {
  const session = new Session();
  const urls = new Map<string, string>();
  session.connectToMainThread();
  session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
  session.once("Debugger.paused", ({ params: { callFrames } }: { params: Debugger.PausedEventDataType }) => {
    const places = callFrames.map(
      ({ location }) => `${urls.get(location.scriptId)}:${location.lineNumber + 1}`,
    );
    const expression = `globalThis[Symbol.for(${JSON.stringify(ruling)})](${JSON.stringify(places)})`;
    session.post("Runtime.evaluate", { expression }, (_, answer) => {
      const message: unknown = answer?.result.value;
      session.post("Debugger.resume", { terminateOnResume: typeof message === "string" }, () => {
        session.disconnect();
        if (typeof message === "string") parentPort?.postMessage(message);
        done();
      });
    });
  });
  session.post("Debugger.enable");
  session.post("Debugger.pause");
}

let journal: string | undefined;
parentPort?.on("message", (path: string) => {
  journal = path;
});

/** Only the main thread can choose an exit status. */
function giveUp(): void {
  try {
    if (journal)
      appendEvent(journal, { type: "error", message: lastWords, job: 0, time: new Date().toISOString() });
    writeSync(2, `fuzzy-monkey: ${lastWords}\n`);
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}

let [lastBeat, stillTicks, isBreakingIn] = [0, 0, false];
setInterval(() => {
  const [beat, isExcused] = [Atomics.load(shared, 0), Atomics.load(shared, 1) === 1];
  stillTicks = beat === lastBeat && !isExcused ? stillTicks + 1 : 0;
  lastBeat = beat;
  if (stillTicks >= lostTicks) giveUp();
  if (stillTicks === 0 || stillTicks % stuckTicks !== 0 || isBreakingIn) return;
  isBreakingIn = true;
  breakIn(() => {
    isBreakingIn = false;
  });
}, tickMs);
