// Writes the counters out: from a thread of its own as the program runs or hangs, and from the program's as it ends.
import { countsIn, type Memory } from "./memory.js";
import type { Spool } from "./spool.js";

const [LOOK_MS, WRITE_MS] = [20, 100];
/** With many counters it writes less often, so as to take at most this share of a processor. */
const MOST_SHARE = 0.02;

export function runWriter(memory: Memory, spool: Spool): void {
  let [answered, written, dueAt] = [-1, "", 0];
  const look = (): void => {
    // The turn is read first, so that its answer holds all that was counted before it was asked for.
    const [turn, startedAt] = [spool.turn || Math.max(0, answered), performance.now()];
    if (turn === answered && startedAt < dueAt) return;
    const counts = countsIn(memory);
    const text = JSON.stringify(counts);
    if (turn !== answered || text !== written)
      spool.putSnapshot("json", { pid: process.pid, turn, isOver: false, counts });
    [answered, written] = [turn, text];
    dueAt = startedAt + Math.max(WRITE_MS, (performance.now() - startedAt) / MOST_SHARE);
  };
  look();
  setInterval(look, LOOK_MS);
}

/** It adds no listener. One for a signal would keep a program that hangs from being stopped. */
export function writeAtEnd(memory: Memory, spool: Spool): void {
  const { apply } = Reflect;
  const { pid } = process;
  const write = (isOver: boolean): void =>
    spool.putSnapshot("last", { pid, turn: 0, isOver, counts: countsIn(memory) });
  const tap = (name: string, around: (call: () => unknown, args: readonly unknown[]) => unknown): void => {
    const holder = Object.hasOwn(process, name) ? process : Object.getPrototypeOf(process);
    const value = new Proxy(Reflect.get(process, name), {
      apply: (original, self, args) => around(() => apply(original, self, args), args),
    });
    Object.defineProperty(holder, name, { value, writable: true, configurable: true });
  };
  tap("emit", (call, args) => {
    try {
      return call();
    } finally {
      if (args[0] === "exit") write(true);
    }
  });
  for (const name of ["reallyExit", "abort"])
    tap(name, (call) => {
      write(true);
      return call();
    });
  tap("kill", (call, [target, signal]) => {
    if (signal !== 0 && (Number(target) === pid || Number(target) <= 0)) write(false);
    return call();
  });
  // So that it is waited for, even before its scribe has started.
  write(false);
}
