import fc from "fast-check";

/** The models as their definitions have them, with none of the checker's shortcuts. */
export const PLAIN = {
  register: {
    initial: null,
    step(state, { f, value, result, outcome }) {
      if (f === "write") return value;
      if (f === "read") return outcome !== "ok" || result === state ? state : undefined;
      const swaps = state === value[0];
      if (outcome === "ok" && swaps !== result) return undefined;
      return swaps ? value[1] : state;
    },
  },
  kv: {
    initial: "",
    step(state, { f, value, result, outcome }) {
      if (f === "get") return outcome !== "ok" || result === state ? state : undefined;
      return f === "put" ? value : state + value;
    },
  },
};

/** Tries every order of every choice among the calls that need not have taken effect. */
export function hasOrder(operations, model, state = model.initial) {
  const left = operations.filter(({ outcome }) => outcome !== "failed");
  if (!left.some(({ outcome }) => outcome === "ok")) return true;
  return left.some((one) => {
    const before = left.filter((other) => other !== one && other.end < one.start);
    if (before.some(({ outcome }) => outcome === "ok")) return false;
    const next = model.step(state, one);
    const rest = left.filter((other) => other !== one && !(other.isBounded && before.includes(other)));
    return next !== undefined && hasOrder(rest, model, next);
  });
}

const small = fc.integer({ min: 0, max: 2 });
const letters = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom("a", "b"), minLength, maxLength });
const CALLS = {
  register: fc.oneof(
    fc.record({ f: fc.constant("read"), result: fc.option(small) }),
    fc.record({ f: fc.constant("write"), value: small }),
    fc.record({ f: fc.constant("cas"), value: fc.tuple(small, small), result: fc.boolean() }),
  ),
  kv: fc.oneof(
    fc.record({ f: fc.constant("get"), result: letters(0, 3) }),
    fc.record({ f: fc.constantFrom("put", "append", "append"), value: letters(1, 1) }),
  ),
};

/** Up to eight calls on one key, with many overlaps and ties. */
export function smallHistories(model) {
  const outcome = fc.constantFrom("ok", "ok", "ok", "ok", "unknown", "unknown", "failed");
  const operation = fc
    .tuple(CALLS[model], outcome, fc.nat(10), fc.nat(5))
    .map(([call, ending, start, ms]) => ({
      ...{ ...call, key: "k", client: 0, outcome: ending, start, end: start + ms },
      ...(ending !== "ok" && { result: undefined }),
    }));
  return fc.array(operation, { minLength: 1, maxLength: 8, size: "max" });
}
