// What a checker's file is written with. CONTRIBUTING.md has an example.

import { groupBy } from "../base/group-by.js";
import type { Budget, Call, Judgement, Operation, Violation } from "./operation.js";

export interface Dice {
  /** Draws a whole number. */
  between(least: number, most: number): number;
  /** A number from 1 that no other call on this key has got. */
  unique(): number;
}

export type NextCall = Pick<Call, "f" | "value">;

export interface CheckOptions {
  readonly budget?: Budget;
  /** Without it, a history that has no order gets no counter-example. */
  readonly explains?: boolean;
}

export type HistoryCheck = (history: readonly Operation[], options: CheckOptions) => Judgement;

export type Writes<Value, Result = unknown> = (key: string, value: Value) => Result | Promise<Result>;
export type Reads = (key: string) => unknown;

/** A type of workload: what its clients do, and how the history of that is judged. */
export interface Checker<Client = unknown> {
  /** Never set. It gives users the type of the client that they write. */
  readonly client?: Client;
  /** The function that reads a whole key, those that a client must have too, and those that it may. */
  readonly read: string;
  readonly required: readonly string[];
  readonly optional?: readonly string[];
  /** Other names that histories give its functions. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** Whether a write may take a while to show, so that keys are read only once the cluster has settled. */
  readonly isEventual?: boolean;
  /** The message for each anomaly that it can find, given how many operations show it. */
  readonly anomalies: Readonly<Record<string, (count: number) => string>>;
  /** Draws a client's next call. `seen` is the last value that any client read or wrote on the key. */
  next(dice: Dice, has: (f: string) => boolean, seen: unknown): NextCall;
  /** A read's result in the form that the check takes, or `undefined` if it is none that makes sense. */
  parse(result: unknown): unknown;
  /** Why an operation from a file cannot be part of such a history. */
  whyUnfit(operation: Operation): string | undefined;
  /** It gets a whole history in which some operation has succeeded. */
  readonly check: HistoryCheck;
}

export function byKey(history: readonly Operation[]): Operation[][] {
  return [...groupBy(history, ({ key }) => key).values()];
}

/** Makes a check of a whole history from one that takes the operations on a single key. */
export function perKey(checkKey: (operations: readonly Operation[]) => Violation[]): HistoryCheck {
  return (history) => {
    const violations = byKey(history).flatMap(checkKey);
    return violations.length > 0 ? { verdict: "invalid", violations } : { verdict: "valid" };
  };
}

/** A history that nobody has read from shows nothing, so it is not valid. */
export function needingRead(check: HistoryCheck): HistoryCheck {
  return (history, options) => {
    const judgement = check(history, options);
    const wasRead = history.some(({ f, outcome }) => outcome === "ok" && (f === "read" || f === "get"));
    return judgement.verdict !== "valid" || wasRead
      ? judgement
      : { verdict: "unknown", why: "no read succeeded" };
  };
}

/** A client may give a number back as the text that it stored. */
export function asNumber(value: unknown): unknown {
  return typeof value === "string" && /^-?\d+$/.test(value.trim()) ? Number(value) : value;
}

export function isNothing(result: unknown): boolean {
  return (result ?? "") === "";
}
