// The decision interface: what a strategy works with.
import type { Label } from "./labels.js";

/** One of the ways on from a state. */
export interface Choice {
  /** That of the `choice` call. */
  readonly name: string;
  readonly index: number;
  readonly value: Label;
}

/** 0 traces nothing, 1 what the copy printed, and 2 also the call stack at which it stopped. */
export type TraceLevel = 0 | 1 | 2;

export interface Transition {
  readonly state: State;
  /** It came to the next `choice`, to the `end` of its path or to a `finding`, or a limit or the isolation `cut` it short. */
  readonly outcome: "choice" | "end" | "finding" | "cut";
  /** The finding's error, or why the path was cut. */
  readonly message?: string;
  readonly trace: readonly string[];
}

/** A copy at rest. It never changes, so a strategy can come back to it at any time. */
export interface State {
  /** Those that led here from the snapshot. */
  readonly choices: readonly Choice[];
  /** What the `view` that was given to `desireSnapshot` returned here, by way of JSON. */
  readonly view: unknown;
  /** None where the path is over. */
  getCurrentChoices(): readonly Choice[];
  /** Rejects once the validation's time is up. Let that pass. */
  proceedWithChoice(choice: Choice, traceLevel?: TraceLevel): Promise<Transition>;
  /** Makes a finding of the path to this state. */
  reportError(error: string | Error): void;
}

export interface StrategyContext {
  /** The snapshot's name. */
  readonly snapshot: string;
  /** From 0 up to 1, as the seed and the validation's number decide. */
  random(): number;
}

/** Explores from the first choice after a snapshot. */
export type Strategy = (start: State, context: StrategyContext) => void | Promise<void>;
