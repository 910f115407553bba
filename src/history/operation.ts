/** One call by a client, as a model sees it. */
export interface Call {
  /** What was called, such as `read` or `cas`. */
  readonly f: string;
  readonly value?: unknown;
  /** `failed` took no effect. `unknown` may take effect at any later time, or never, and has no result. */
  readonly outcome: "ok" | "failed" | "unknown";
  readonly result?: unknown;
}

export interface Operation extends Call {
  readonly key: string;
  readonly client: number | string;
  /** The node that the client is tied to. */
  readonly node?: string;
  /** Milliseconds since the epoch or, in a history whose order of lines is its time, the numbers of lines. */
  readonly start: number;
  readonly end: number;
  readonly error?: string;
}

/** A sequential object, as a user defines it. States are compared as JSON, and must not be changed. */
export interface Model<State = unknown> {
  readonly initial: State;
  /** The state after the call, or `undefined` if it cannot have had that result in this state. */
  step(state: State, call: Call): State | undefined;
}

/** What is wrong with the operations on one key. */
export interface Violation {
  readonly key: string;
  /** One of its checker's `anomalies`. */
  readonly anomaly: string;
  /** How many operations, elements or reads are wrong. */
  readonly count: number;
  /** More about it, in words. */
  readonly note?: string;
  /** The few that show it, in the order of their start. Those that are `aside` only help to read the others. */
  readonly operations: readonly (Operation & { readonly aside?: boolean })[];
}

export type Judgement =
  /** For a set, `unread` is the number of keys that were not read after any add. */
  | { readonly verdict: "valid"; readonly unread?: number }
  | { readonly verdict: "invalid"; readonly violations: readonly Violation[] }
  | { readonly verdict: "unknown"; readonly why: string };

export interface Budget {
  readonly ms: number;
  readonly bytes: number;
}

export const DEFAULT_BUDGET: Budget = { ms: 60_000, bytes: 500e6 };

/** Values are equal if their JSON is. No value at all is `null`. */
export function jsonOf(value: unknown): string {
  return JSON.stringify(value ?? null);
}
