import { executionAsyncId } from "node:async_hooks";
import { closeSync } from "node:fs";
import { url as debuggerUrl } from "node:inspector";
import { Worker } from "node:worker_threads";
import { formatDuration } from "../../base/duration.js";
import { packageFile } from "../../base/package-files.js";
import { printable } from "../../base/printable.js";
import type { Guarded } from "../../run/execute.js";
import { usersPlace } from "../../system/files/module-source.js";
import { STATUS } from "./status.js";

const TICK_MS = 250;
const [LEAST_STUCK_MS, MOST_STUCK_MS] = [2000, 60_000];
/** A call that blocks cannot be broken into. After so many times the limit, the process is given up. */
const LOST_FACTOR = 10;
const CONTROLLERS_OWN = /\/dist\/src\/run\/(?:controller|phases)\.js/;
const RULING = "fuzzy-monkey.stuck";

export interface WatchdogOrders {
  /** The main thread's beat, and whether it is excused. */
  readonly shared: Int32Array;
  readonly tickMs: number;
  readonly stuckTicks: number;
  readonly lostTicks: number;
  readonly lastWords: string;
  /** The key of the global symbol under which the main thread's ruling is found. */
  readonly ruling: string;
}

/** Ends a user's code that never gives the controller its turn, which no timer of the controller's could do. */
export class Watchdog {
  private run: Guarded | undefined;
  private afterCut: () => void = () => {};
  private thread: Worker | undefined;
  private readonly shared = new Int32Array(new SharedArrayBuffer(8));

  /** For a wait that is the user's own doing, such as output that a pager does not take. */
  excusing<T>(work: () => T): T {
    Atomics.store(this.shared, 1, 1);
    try {
      return work();
    } finally {
      Atomics.store(this.shared, 1, 0);
    }
  }

  /** It watches for as long as the process lasts, unless that is being debugged. */
  start(testLimitMs: number): void {
    if (this.thread || debuggerUrl()) return;
    const stuckMs = Math.max(LEAST_STUCK_MS, Math.min(testLimitMs, MOST_STUCK_MS));
    const stuckTicks = Math.ceil(stuckMs / TICK_MS);
    const lost = `a blocking call, such as execSync in a test, held the controller for ${formatDuration(LOST_FACTOR * stuckMs)}`;
    const workerData: WatchdogOrders = {
      ...{
        shared: this.shared,
        tickMs: TICK_MS,
        stuckTicks,
        lostTicks: LOST_FACTOR * stuckTicks,
        ruling: RULING,
      },
      lastWords: `${lost}, so it killed itself. Carry on with --resume.`,
    };
    Reflect.set(globalThis, Symbol.for(RULING), (places: readonly string[]) => this.rule(places, stuckMs));
    setInterval(() => Atomics.add(this.shared, 0, 1), TICK_MS / 2).unref();
    const thread = new Worker(packageFile("dist/src/app/cli/watchdog-thread.js"), {
      workerData,
      execArgv: [],
    });
    this.thread = thread;
    thread.on("message", () => this.afterCut());
    thread.on("error", (error) => this.run?.trouble(error)).unref();
  }

  /** From now on, this run hears of what is found. */
  serve(run: Guarded): void {
    this.run = run;
    this.thread?.postMessage(run.journal);
  }

  /** Runs on top of the code that is stuck. Returns why that is to be ended, or nothing to let it go on. */
  private rule(places: readonly string[], stuckMs: number): string | undefined {
    const place = usersPlace(places.map((one) => one.replace(/^file:\/\//, "")));
    if (!place) return undefined;
    const message = `the code at ${place} held the controller for ${formatDuration(stuckMs)} without a pause`;
    // Ending it would take along the controller's own call, or leave Node in the middle of a callback.
    const isUnsafe = executionAsyncId() !== 0 || places.some((one) => CONTROLLERS_OWN.test(one));
    if (this.run && !isUnsafe) {
      // Timers that are overdue fire before the thread's word comes, so the cause goes on record now.
      this.afterCut = this.run.breakDown(message);
      return message;
    }
    if (!this.run) process.stderr.write(`fuzzy-monkey: ${printable(message)}\n`);
    const verdict = this.run?.abandon(message);
    // Node would go on to say there that it waits for a debugger, which is only our own thread.
    closeSync(process.stderr.fd);
    process.removeAllListeners("exit").exit(verdict === "fail" ? STATUS.fail : STATUS.error);
  }
}
