// Node keeps its timers as ever. Only the clock that they go by, and the moments when they run, are the tape's.
import { builtin } from "../internals.js";
import { Source, type Tape } from "../tape.js";
import { attempt, finishTurn, hasOutstanding, holdLoop, loop, realNow, runTicks } from "../turns.js";

interface Timers {
  getTimerCallbacks(runTicks: () => void): { processImmediate(): void; processTimers(now: number): number };
  readonly timerListQueue: { peek(): { readonly expiry: number } | undefined };
  readonly immediateQueue: { readonly head: object | null };
}

export function tapTimers(tape: Tape): void {
  const { getTimerCallbacks, timerListQueue, immediateQueue } = builtin<Timers>("internal/timers");
  const { processImmediate, processTimers } = getTimerCallbacks(runTicks);
  const source = tape.open(
    new Source("loop", {
      // After an exception that the program survives, these go on where they left off.
      timers() {
        const now = tape.time;
        while (!attempt(() => processTimers.call(process, now)));
      },
      immediates() {
        while (!attempt(() => processImmediate.call(process)));
      },
    }),
  );
  // Each timer and immediate has its own.
  source.scope = undefined;
  loop.getLibuvNow = () => tape.now();
  if (!tape.isLive) loop.scheduleTimer = () => {};
  loop.setupTimers(
    () => {
      finishTurn();
      tape.onLoop();
      if (immediateQueue.head || hasOutstanding()) tape.arrive(source, "immediates", []);
    },
    () => {
      if ((timerListQueue.peek()?.expiry ?? Number.POSITIVE_INFINITY) <= realNow())
        tape.arrive(source, "timers", []);
      // Nothing is due so early, so this only says when to come back, counting the timers that ticks have set.
      return processTimers(-1);
    },
  );
  holdLoop(true);
}
