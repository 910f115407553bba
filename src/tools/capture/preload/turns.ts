// A turn is one input, and all the ticks and promises that follow from it. The program runs only in turns.
import type { AsyncResource } from "node:async_hooks";
import { binding } from "./internals.js";

export const loop = binding<{
  getLibuvNow(): number;
  scheduleTimer(ms: number): void;
  toggleImmediateRef(isHeld: boolean): void;
  setupTimers(immediates: () => void, timers: () => number): void;
  readonly immediateInfo: Uint32Array;
  readonly timeoutInfo: Int32Array;
}>("timers");

export const realNow = loop.getLibuvNow.bind(loop);
export const runTicks = Reflect.get(process, "_tickCallback") as () => void;
const { triggerUncaughtException } = binding<{
  triggerUncaughtException(error: unknown, isFromPromise: boolean): void;
}>("errors");
const [COUNT, REF_COUNT, HAS_OUTSTANDING] = [0, 1, 2];

/** The first turn is the program's start, which lasts until the event loop first calls back. */
let isTurning = true;
let isHeld = false;

export function inTurn(): boolean {
  return isTurning;
}

export function survivesExceptions(): boolean {
  return process.listenerCount("uncaughtException") > 0 || process.hasUncaughtExceptionCaptureCallback();
}

/**
 * Says whether the work came to its end. Where the program survives an exception, Node would leave it to
 * chance what runs next. Where it does not, the exception stays uncaught, for a debugger to stop at.
 */
export function attempt(work: () => void): boolean {
  if (!survivesExceptions()) {
    work();
    return true;
  }
  try {
    work();
    return true;
  } catch (error) {
    triggerUncaughtException(error, false);
    return false;
  }
}

export function takeTurn(work: () => void, scope?: AsyncResource): void {
  isTurning = true;
  attempt(scope ? () => scope.runInAsyncScope(work) : work);
  finishTurn();
}

/** Is due before any input, since an exception may have cut the last turn short. */
export function finishTurn(): void {
  while (isTurning && !attempt(runTicks));
  isTurning = false;
}

/** While held, the loop never sleeps and calls back each time round, as if for an immediate. */
export function holdLoop(shouldHold: boolean): void {
  if (shouldHold === isHeld) return;
  isHeld = shouldHold;
  const { immediateInfo } = loop;
  for (const field of [COUNT, REF_COUNT])
    immediateInfo[field] = (immediateInfo[field] ?? 0) + (isHeld ? 1 : -1);
  loop.toggleImmediateRef(immediateInfo[REF_COUNT] !== 0);
}

/** Whether an exception has cut a round of immediates short. */
export function hasOutstanding(): boolean {
  return loop.immediateInfo[HAS_OUTSTANDING] === 1;
}

/** Whether a timer or an immediate of the program's keeps it alive. */
export function hasTimers(): boolean {
  return (loop.timeoutInfo[0] ?? 0) > 0 || (loop.immediateInfo[REF_COUNT] ?? 0) > Number(isHeld);
}
