// A copy stands still between its steps. The timers that it inherits would all be overdue, and cry wolf.
import { binding, builtin } from "../../capture/preload/internals.js";

interface Link {
  readonly _idleNext: Link;
}

interface Timer extends Link, NodeJS.Timeout {
  readonly _idleStart: number;
  readonly _idleTimeout: number;
  _repeat: number | null;
}

const { timerListMap } = builtin<{ timerListMap: Record<number, Link> }>("internal/timers");
const { remove } = builtin<{ remove(link: Link): void }>("internal/linkedlist");
const loop = binding<{ getLibuvNow(): number }>("timers");
const { nextTick } = process;
const { setTimeout } = globalThis;

function pending(): Timer[] {
  const timers: Timer[] = [];
  for (const list of Object.values(timerListMap))
    for (let link = list._idleNext; link !== list; link = link._idleNext) timers.push(link as Timer);
  return timers;
}

/** Off their lists, but not cleared, so that `refresh` still starts one anew. */
export function dropInheritedTimers(): void {
  for (const timer of pending()) remove(timer);
  const marker = setTimeout(() => {}).unref();
  // An interval whose callback this is goes back on its list when that returns.
  nextTick(() => {
    for (const timer of pending()) if (timer._repeat && Number(timer) < Number(marker)) remove(timer);
  });
}

export function timerClock(): number {
  return loop.getLibuvNow();
}

export function timersDueBy(time: number): object[] {
  return pending().filter((timer) => timer.hasRef() && timer._idleStart + timer._idleTimeout <= time);
}
