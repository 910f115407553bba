import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import type { Start } from "../orders.js";

/** Something from which inputs come, such as a socket or a file operation that is under way. */
export class Source {
  /** The asynchronous context that its inputs are handled in. */
  scope: AsyncResource | undefined = new AsyncResource("FuzzyMonkeySource");
  /** False while work that really runs in a playback has not finished. */
  isReady = true;

  constructor(
    readonly name: string,
    readonly inputs: Readonly<Record<string, (...args: never[]) => void>>,
  ) {}
}

/** What stands between the program and the world: a recorder, or a player in place of the world. */
export abstract class Tape {
  abstract readonly isLive: boolean;
  abstract readonly start: Start;
  /** That of the last event. */
  abstract readonly time: number;
  private depth = 0;
  private intercepted: AsyncLocalStorage<boolean> | undefined;

  /** Whether what runs now is part of the world, and so neither recorded nor played. */
  get isOutside(): boolean {
    return this.depth > 0 || this.intercepted?.getStore() === true;
  }

  outside<Result>(work: () => Result): Result {
    this.depth++;
    try {
      return work();
    } finally {
      this.depth--;
    }
  }

  /** Like `outside`, and for all that the work goes on to do later as well. */
  outsideForGood<Result>(work: () => Result): Result {
    this.intercepted ??= new AsyncLocalStorage();
    return this.intercepted.run(true, work);
  }

  /** A call with its result or its error. A player never runs `real`. */
  abstract call<Result>(name: string, args: readonly unknown[], real: () => Result): Result;
  /** An output. It is on record before it takes effect, so that no kill can come between. */
  abstract announce(name: string, args: readonly unknown[]): void;
  /** A call that is on record only if it returns something or throws. */
  abstract remark<Result>(subject: string, verb: string, real: () => Result | undefined): Result | undefined;
  /** The first reading of an environment variable, by the program or by Node on its behalf. */
  abstract variable(name: string, isNodes: boolean, real: () => string | undefined): string | undefined;
  /** The time that timers go by. */
  abstract now(): number;
  /** The program is about to do something that cannot be captured. */
  abstract gap(what: string): void;

  /** The last event. What Node does after it, such as printing a crash, is not the program's. */
  end(name: string, args: readonly unknown[]): void {
    this.announce(name, args);
    this.depth++;
  }

  /** Lets a source's inputs in, until it is closed. */
  abstract open(source: Source): Source;
  abstract close(source: Source): void;
  /** An input from the world, straight from the event loop. `given` stands in for `args` in the program. */
  abstract arrive(source: Source, input: string, args: readonly unknown[], given?: readonly unknown[]): void;
  /** An input from the world at any other moment. It gets a turn of its own. */
  abstract post(source: Source, input: string, args: readonly unknown[]): void;
  /** Is called each time that the event loop comes round to immediates. */
  abstract onLoop(): void;
}
