// What a command and the preload in the program's process tell each other.

/** The environment variable that holds the orders, as JSON. */
export const ORDERS_VARIABLE = "FUZZY_MONKEY_ORDERS";
/** How each line begins that the preload itself writes to standard error. */
export const WARNING = "fuzzy-monkey capture: ";
export const EXTENSION = ".capture";
/** What an event can be called. */
export const NAME = /^[\w$.:/@-]+$/;
/** Where `intercept` finds the preload. */
export const INTERCEPTOR = Symbol.for("fuzzy-monkey.intercept");
/** Where field validation finds the means to leave a capture. */
export const DIVERGE = Symbol.for("fuzzy-monkey.diverge");

export interface CaptureOrders {
  readonly mode: "capture";
  /** It exists and is empty. The first Node.js process takes it. */
  readonly file: string;
  readonly limitBytes?: number;
}

export interface LifeOrders {
  readonly mode: "life";
  /** Each Node.js process makes a file whose name starts so. */
  readonly stem: string;
  readonly limitBytes: number;
  /** The description's folder as the node sees it, and as a playback will. */
  readonly here: readonly [inNode: string, outside: string];
}

export interface PlaybackOrders {
  readonly mode: "playback";
  /** Descriptors that the process inherits. */
  readonly fds: { readonly capture: number; readonly outcome: number; readonly copy?: number };
  /** The folder that the program is in now, and the one that it was captured in. */
  readonly moved?: readonly [now: string, then: string];
  readonly isQuiet: boolean;
  /** The process is confined, so the program may be let go on by itself. */
  readonly mayDiverge?: boolean;
  readonly inspect?: { readonly port: number; readonly stopAt?: number };
}

export type Orders = CaptureOrders | LifeOrders | PlaybackOrders;

/** The argument of a capture's first event. */
export interface Start {
  /** The program's main file. Node's own flags hold a program that has none. */
  readonly main?: string;
  readonly args: readonly string[];
  readonly cwd: string;
  /** Where the process saw `main`, if that was another place. */
  readonly seenAs?: string;
  readonly node: string;
  readonly execPath: string;
  readonly flags: readonly string[];
  readonly nodeOptions: string;
  readonly pid: number;
  readonly ppid: number;
  readonly timeOrigin: number;
  readonly timeZone: string;
  readonly locale: string;
  /** The columns and rows of each standard stream that was a terminal. */
  readonly terminals: Readonly<Record<string, readonly [number, number]>>;
}

export type Outcome =
  | {
      readonly kind: "end";
      readonly events: number;
      readonly last?: readonly [name: string, firstArgument: string];
      readonly crash?: string;
      /** The call that the program went on to, past the last event. */
      readonly beyond?: string;
      /** The last event has been given, and the program has not come back from it yet. */
      readonly isBusy?: boolean;
    }
  | {
      readonly kind: "mismatch";
      readonly line: number;
      readonly expected: string;
      /** The call that the program made, or else in `instead` what it did. */
      readonly actual?: string;
      readonly instead?: string;
      readonly stack: readonly string[];
    }
  | { readonly kind: "gap" | "damage"; readonly line: number; readonly what: string };
