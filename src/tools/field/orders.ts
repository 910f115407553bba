// What the coordinator, the preload in the live process, and the copies tell each other.
import type { Label } from "./search/labels.js";

/** The environment variable that holds the orders, as JSON. */
export const FIELD_VARIABLE = "FUZZY_MONKEY_FIELD";
/** Where the choice interface finds the preload. Its version is in its name, as two releases may meet. */
export const RUNTIME = Symbol.for("fuzzy-monkey.field.1");
/** With more, V8 would wait for ever in a copy for threads that only the live process has. */
export const ONE_V8_THREAD = "--v8-pool-size=1";
export const MOST_NAME_CHARS = 200;

/** Ask for a snapshot by `fork`, note where a playback is to stop, or be that playback. */
export type FieldOrders =
  | { readonly mode: "fork"; readonly folder: string; readonly addon: string }
  | { readonly mode: "mark"; readonly folder: string }
  | { readonly mode: "playback"; readonly calls: number };

/** What stands behind the choice interface in a process. */
export interface Runtime {
  desireSnapshot(name: string, view: (() => unknown) | undefined): void;
  isValidationRun(): boolean;
  /** The place of the one to take. */
  choose(choices: readonly unknown[], name: string): number;
}

/** The 32-bit words of the gate, a small file by which the coordinator offers one snapshot at a time. */
export const GATE = {
  /** The number of the present offer, or 0 for none. Only the coordinator writes it. */
  offer: 0,
  /** The last offer that a process has claimed, and the last for which it has finished. */
  claimed: 1,
  served: 2,
  /** How often an offer was passed over because another thread was at work. */
  restless: 3,
  pauseUs: 4,
  /** The length of the text that follows, which is a `Served` or a `Failed` in JSON. */
  textBytes: 5,
  text: 6,
} as const;
export const GATE_BYTES = 4096;

export interface Served {
  readonly name: string;
  /** For a playback: how many calls of `desireSnapshot` there have been, and the size of the process. */
  readonly calls?: number;
  readonly bytes?: number;
}

export interface Failed {
  readonly trouble: string;
}

/** A copy writes these among its output, each on a line that starts with the word that it was given. */
export type Report =
  | { readonly kind: "begun" }
  | ({ readonly view?: unknown } & (
      | { readonly kind: "choice"; readonly name: string; readonly values: Label[]; readonly stack: string[] }
      | { readonly kind: "error"; readonly message: string; readonly stack: string[] }
      | { readonly kind: "end" }
    ));
