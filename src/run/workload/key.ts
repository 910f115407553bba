import type { KeyUse } from "../../history/checker.js";
import type { Operation } from "../../history/operation.js";
import { now } from "./recording.js";

function isFinalAnswer({ final, outcome }: Operation): boolean {
  return final === true && outcome === "ok";
}

/** One key, with all that has been done to it. */
export class Key {
  /** The last value that any client read or wrote. */
  seen: unknown;
  isRetired = false;
  isForgotten = false;
  /** When it was opened, or else when its history last said that a node's timers had jumped. */
  timedFrom = now();
  /** How many clients are in the middle of a turn on it. */
  turns = 0;
  /** Each as it is recorded if it never ends. */
  readonly underWay = new Set<Operation>();
  /** The subscriptions that are open, each as it stands. */
  readonly listening = new Set<() => Operation>();
  private readonly counts = { ok: 0, unknown: 0, failed: 0 };
  private lastNumber = 0;
  private readonly done: Operation[];

  /** `filler` follows each of its values. `past` is given for a key that was done with, and is to be read again. */
  constructor(
    readonly name: string,
    private readonly most: KeyUse["most"],
    readonly filler: string,
    readonly past: readonly Operation[] = [],
  ) {
    this.done = [...past];
    this.isRetired = past.length > 0;
  }

  get operations(): Operation[] {
    return [...this.done, ...this.underWay, ...[...this.listening].map((soFar) => soFar())];
  }

  /** The nodes that have answered a final read since it was opened. */
  get finalReaders(): string[] {
    return this.done.slice(this.past.length).flatMap((one) => (isFinalAnswer(one) && one.node) || []);
  }

  /** Makes ordinary reads of the final ones of these nodes, if another node has answered one since. */
  withdrawFinalReads(nodes: readonly string[]): void {
    const isTheirs = ({ node = "" }: Operation): boolean => nodes.includes(node);
    const last = this.done.findLastIndex((one) => isFinalAnswer(one) && !isTheirs(one));
    for (const [at, one] of this.done.entries())
      if (at < last && isFinalAnswer(one) && isTheirs(one)) this.done[at] = { ...one, final: undefined };
  }

  unique(): number {
    return ++this.lastNumber;
  }

  add(operation: Operation): void {
    this.done.push(operation);
  }

  end(begun: Operation, ended: Operation): void {
    this.underWay.delete(begun);
    this.add(ended);
    this.isRetired ||= ++this.counts[ended.outcome] >= this.most[ended.outcome];
  }
}
