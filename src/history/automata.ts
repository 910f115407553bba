// Models in the form that the search works on: states and operations are small numbers.
import { countBefore } from "../base/bisect.js";
import { HarnessError } from "../base/errors.js";
import type { Call, Model } from "./operation.js";
import { jsonOf } from "./operation.js";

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
class Numbering<T> {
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

const ANY = -2;

/** Each call needs a value, or any value but one, and leaves a value. Those that no call looks for are one state. */
export const compileRegister: Compiler = (calls) => {
  const identityOf = (value: unknown): unknown => (typeof value === "number" ? value : jsonOf(value));
  const sought = new Numbering<unknown>();
  sought.of(identityOf(null));
  const [kinds, needs, refuses] = [[] as number[], [] as number[], [] as number[]];
  for (const { f, value, result, outcome } of calls) {
    const isMiss = f === "cas" && outcome === "ok" && result === false;
    const number =
      f === "write" ? ANY : sought.of(identityOf(f === "cas" ? (value as unknown[])[0] : result));
    kinds.push(f === "read" || isMiss ? READ : f === "write" ? BLIND : OTHER);
    needs.push(isMiss ? ANY : number);
    refuses.push(isMiss ? number : ANY);
  }
  const leaves = calls.map(({ f, value }, call) =>
    kinds[call] === READ
      ? ANY
      : (sought.find(identityOf(f === "cas" ? (value as unknown[])[1] : value)) ?? sought.values.length),
  );
  return {
    kinds,
    step(state, call) {
      const needed = needs[call];
      if ((needed !== ANY && needed !== state) || refuses[call] === state) return ILLEGAL;
      return leaves[call] === ANY ? state : (leaves[call] as number);
    },
  };
};

/**
 * A text that no read begins with can only be overwritten, so all such texts are one state. Without that, each order
 * of some concurrent appends would be a state of its own.
 */
export const compileKv: Compiler = (calls) => {
  const textOf = (value: unknown): string => String(value ?? "");
  const reads = calls.flatMap(({ f, result }) => (f === "get" ? textOf(result) : [])).sort();
  const texts = new Numbering<string | undefined>();
  texts.of("");
  const unseen = texts.of(undefined);
  const stateOf = (text: string): number =>
    reads[countBefore(reads, (read) => read < text)]?.startsWith(text) ? texts.of(text) : unseen;
  const kinds = calls.map(({ f }) => (f === "get" ? READ : f === "put" ? BLIND : OTHER));
  const fixed = calls.map(({ f, value, result }) =>
    f === "get" ? texts.of(textOf(result)) : f === "put" ? stateOf(textOf(value)) : ANY,
  );
  const appended = new Map<number, number>();
  return {
    kinds,
    step(state, call) {
      const own = fixed[call] as number;
      if (own !== ANY) return kinds[call] === BLIND || own === state ? own : ILLEGAL;
      if (state === unseen) return unseen;
      const pair = state * calls.length + call;
      const next = appended.get(pair) ?? stateOf(texts.values[state] + textOf(calls[call]?.value));
      appended.set(pair, next);
      return next;
    },
  };
};

/** A state is a sum. */
export const compileCounter: Compiler = (calls) => {
  const sums = new Numbering<number>();
  sums.of(0);
  return {
    kinds: calls.map(({ f }) => (f === "read" ? READ : OTHER)),
    step(state, call) {
      const [{ f, value, result }, sum] = [calls[call] as Call, sums.values[state] as number];
      // The order of adding must not show in a sum of fractions.
      if (f !== "read") return sums.of(Number((sum + Number(value)).toPrecision(15)));
      return Number(Number(result ?? 0).toPrecision(15)) === sum ? state : ILLEGAL;
    },
  };
};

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
