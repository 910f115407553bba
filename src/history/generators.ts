// What the clients of each kind of workload do.
import type { Call, ModelName } from "./operation.js";

export interface Dice {
  /** Draws a whole number. */
  between(least: number, most: number): number;
  /** A number from 1 that no other call on this key has got. */
  unique(): number;
}

export type Request = Pick<Call, "f" | "value">;

interface Kind {
  /** The function that reads a whole key, those that a client must have too, and those that it may. */
  readonly read: string;
  readonly required: readonly string[];
  readonly optional: readonly string[];
  /** `seen` is the last value that any client read or wrote on the key. */
  next(dice: Dice, has: (f: string) => boolean, seen: unknown): Request;
  /** A read's result in the form that the model has, or `undefined` if it is none that makes sense. */
  parse(result: unknown): unknown;
}

/** A client may give a number back as the text that it stored. */
function asNumber(value: unknown): unknown {
  return typeof value === "string" && /^-?\d+$/.test(value.trim()) ? Number(value) : value;
}

function isNothing(result: unknown): boolean {
  return (result ?? "") === "";
}

export const KINDS: Readonly<Record<ModelName, Kind>> = {
  register: {
    ...{ read: "read", required: ["write"], optional: ["cas"] },
    // No value is written twice, so each read tells which write it saw.
    next({ between, unique }, has, seen) {
      const roll = between(1, 4);
      if (roll <= 2) return { f: "read" };
      return roll === 3 && has("cas") && seen !== undefined
        ? { f: "cas", value: [seen, unique()] }
        : { f: "write", value: unique() };
    },
    parse: (result) => (isNothing(result) ? null : result instanceof Object ? undefined : asNumber(result)),
  },
  kv: {
    ...{ read: "get", required: ["put"], optional: ["append"] },
    next({ between, unique }, has) {
      const roll = between(1, 10);
      return roll <= 5
        ? { f: "get" }
        : { f: roll > 6 && has("append") ? "append" : "put", value: `${unique()};` };
    },
    parse: (result) => (result instanceof Object ? undefined : String(result ?? "")),
  },
  set: {
    ...{ read: "read", required: ["add"], optional: [] },
    // It is read only once the cluster has settled, so a set need not be linearizable to pass.
    next: ({ unique }) => ({ f: "add", value: unique() }),
    parse(result) {
      const elements = typeof result === "string" ? result.split(/[\s,]+/).filter(Boolean) : (result ?? []);
      return Array.isArray(elements) && !elements.some((one) => one instanceof Object)
        ? elements.map(asNumber)
        : undefined;
    },
  },
  counter: {
    ...{ read: "read", required: ["add"], optional: [] },
    next: ({ between }) => (between(1, 3) === 1 ? { f: "read" } : { f: "add", value: between(1, 5) }),
    parse: (result) => (isNothing(result) ? 0 : [asNumber(result)].find((one) => typeof one === "number")),
  },
};
