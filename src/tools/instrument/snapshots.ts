// What the processes that write to one spool have counted, as far as their snapshots tell.
import type { Counts } from "../../triage/explain/feedback/sites.js";
import type { Snapshot } from "./orders.js";
import { CountTally } from "./tally.js";

/** The name of a process, from that of its snapshot's file. */
export function processOf(file: string): string | undefined {
  return /^([\w-]+)\.(?:json|last)$/.exec(file)?.[1];
}

export class Snapshots {
  readonly processes = new Map<string, Snapshot>();
  /** Of each process, what `take` has given already. */
  private readonly taken = new Map<string, Counts>();

  /** A process's two files are written in no fixed order, but all in them only ever rises. */
  add(name: string, text: string): void {
    let given: Snapshot;
    try {
      given = JSON.parse(text);
    } catch {
      // It was replaced as it was read.
      return;
    }
    const known = this.processes.get(name) ?? { ...given, counts: {} };
    this.processes.set(name, {
      pid: given.pid,
      turn: Math.max(known.turn, given.turn),
      isOver: known.isOver || given.isOver,
      counts: new CountTally().merge(known.counts).merge(given.counts, Math.max).counts(),
    });
  }

  /** The processes that have neither ended nor answered this turn. */
  owing(turn: number): string[] {
    return [...this.processes].flatMap(([name, one]) => (one.isOver || one.turn >= turn ? [] : name));
  }

  /** Adds what has been counted since the last time. */
  take(into: CountTally): void {
    for (const [name, { counts }] of this.processes) {
      into.merge(counts).merge(this.taken.get(name) ?? {}, (sum, old) => sum - old);
      this.taken.set(name, counts);
    }
  }

  forget(name: string): void {
    this.processes.delete(name);
    this.taken.delete(name);
  }
}
