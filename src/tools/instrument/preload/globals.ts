// Makes instrumented code able to run in this thread.
import { runInThisContext } from "node:vm";
import { COUNTERS, PROBES, unmarked } from "../rewrite/names.js";

/** As constants of the global scope they are hidden from the program, and the compiler folds them. */
export function declare(probes: object, counters: Float64Array): void {
  const handover = Symbol.for("fuzzy-monkey.counters");
  Reflect.set(globalThis, handover, [Object.freeze(probes), counters]);
  runInThisContext(`const [${PROBES}, ${COUNTERS}] = globalThis[Symbol.for("${handover.description}")]`);
  Reflect.deleteProperty(globalThis, handover);
}

/** A function's text may be parsed, or sent to where there are no counters, so it stays as it was written. */
export function keepFunctionTexts(): void {
  const { apply } = Reflect;
  const native = Function.prototype.toString;
  const own: typeof native = new Proxy(native, {
    apply: (_, self) => unmarked(apply(native, self === own ? native : self, [])),
  });
  Function.prototype.toString = own;
}
