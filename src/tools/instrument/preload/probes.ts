// What instrumented code calls. Each probe gives back the value that it was given, and runs none of the program's code.
import { KINDS } from "../../../triage/explain/feedback/sites.js";
import type { Countdown } from "../countdown.js";

/** Longer strings are not compared, as that takes time by their length. */
const MOST_CHARS = 256;
const PAIR_WIDTH = KINDS.pair.outcomes.length;

type Scalar = number | bigint | string;

/** Its place among the outcomes of a call. */
function outcomeOf(value: unknown): number {
  if (typeof value === "number" || typeof value === "bigint")
    return value < 0 ? 0 : value > 0 ? 2 : value >= 0 ? 1 : 4;
  if (value === undefined || value === null) return 3;
  return value === true ? 5 : value === false ? 6 : 7;
}

function isScalar(value: unknown): value is Scalar {
  if (typeof value === "string") return value.length <= MOST_CHARS;
  return typeof value === "number" || typeof value === "bigint";
}

function unlessDead(read: (() => unknown) | undefined): unknown {
  try {
    return read?.();
  } catch {
    return undefined;
  }
}

export function probesFor(counters: Float64Array, countdown: Countdown): object {
  const raise = (at: number): void => {
    counters[at] = (counters[at] ?? 0) + 1;
  };
  const order = (at: number, value: Scalar, other: unknown): void => {
    if (typeof other !== typeof value || !isScalar(other)) return;
    if (value < other) raise(at);
    else if (value === other) raise(at + 1);
    else if (value > other) raise(at + 2);
  };
  // The value just assigned. None of the program's code runs between `isDue` and the probe that takes it back.
  let held: unknown;
  const release = (): unknown => {
    const value = held;
    held = undefined;
    return value;
  };
  const done = { done: true };
  return {
    /** To be spread. The program may have changed how arrays are. */
    none: { [Symbol.iterator]: () => ({ next: () => done }) },
    branch(value: unknown, at: number): unknown {
      raise(value ? at : at + 1);
      return value;
    },
    nullish(value: unknown, at: number): unknown {
      raise(value === undefined || value === null ? at : at + 1);
      return value;
    },
    unlessCalled(callsBefore: number, value: unknown, at: number): unknown {
      if (counters[at + 1] === callsBefore) raise(at);
      return value;
    },
    returned(value: unknown, at: number): unknown {
      raise(at + outcomeOf(value));
      return value;
    },
    isDue(value: unknown): boolean {
      held = value;
      return isScalar(value) && countdown.tick();
    },
    release,
    compare(
      at: number,
      step: number,
      values: readonly unknown[],
      readers: readonly (() => unknown)[],
    ): Scalar {
      const result = release() as Scalar;
      const value =
        typeof result === "string"
          ? result
          : typeof result === "bigint"
            ? result + BigInt(step)
            : result + step;
      order(at, value, typeof value === "bigint" ? 0n : 0);
      for (let one = 0; one < values.length + readers.length; one++) {
        const other = one < values.length ? values[one] : unlessDead(readers[one - values.length]);
        order(at + PAIR_WIDTH * (one + 1), value, other);
      }
      return result;
    },
  };
}
