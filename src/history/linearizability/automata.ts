import { HarnessError } from "../../base/errors.js";
import type { Call, Model } from "../operation.js";

export const ILLEGAL = -1;
/** A `BLIND` call leaves the same state whatever it finds. A `READ` never changes one. */
export const [READ, BLIND, OTHER] = [0, 1, 2];

/** A model, for the calls on one key. The initial state is 0. */
export interface Automaton {
  readonly kinds: readonly number[];
  step(state: number, call: number): number;
}

export type Compiler = (calls: readonly Call[]) => Automaton;

/** Gives each distinct value a number, from 0 for the first. */
export class Numbering<T> {
  readonly values: T[] = [];
  private readonly numbers = new Map<unknown, number>();

  find(identity: unknown): number | undefined {
    return this.numbers.get(identity);
  }

  of(value: T, identity: unknown = value): number {
    let number = this.numbers.get(identity);
    if (number === undefined) {
      number = this.values.push(value) - 1;
      this.numbers.set(identity, number);
    }
    return number;
  }
}

export const ANY = -2;

/** So that a state with a `Set` or a `Map`, or with its keys in another order, is still known again. */
function canonical(_: string, value: unknown): unknown {
  const sorted = (items: readonly unknown[]): string[] =>
    items.map((item) => JSON.stringify(item, canonical)).sort();
  if (value instanceof Set || value instanceof Map) return { unordered: sorted([...value]) };
  if (typeof value === "bigint") return `${value}n`;
  const isPlain = typeof value === "object" && value !== null && !Array.isArray(value);
  return isPlain ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

export function compilerFor(model: Model): Compiler {
  return (calls) => {
    const [states, identities, known] = [new Numbering<unknown>(), [] as string[], new Map<number, number>()];
    const numberOf = (state: unknown): number => {
      const identity = JSON.stringify(state, canonical);
      const number = states.of(state, identity);
      identities[number] = identity;
      return number;
    };
    numberOf(model.initial);
    const work = (state: number, call: number): number => {
      const { f, value, outcome, result } = calls[call] as Call;
      const next = model.step(states.values[state], { f, value, outcome, result });
      if (next instanceof Promise) throw new HarnessError("a model's step must not be async");
      if (JSON.stringify(states.values[state], canonical) !== identities[state])
        throw new HarnessError(
          `the model's step changed the state that it was given for ${f}. It must return a new one.`,
        );
      return next === undefined ? ILLEGAL : numberOf(next);
    };
    return {
      kinds: calls.map(() => OTHER),
      step(state, call) {
        const pair = state * calls.length + call;
        const next = known.get(pair) ?? work(state, call);
        known.set(pair, next);
        return next;
      },
    };
  };
}
