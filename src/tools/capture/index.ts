// The entry `fuzzy-monkey/capture`. All that is exported here is promised for good, so export little.
import { INTERCEPTOR, NAME } from "./orders.js";

type Interceptor = (name: string, fn: unknown, self: unknown, args: readonly unknown[]) => unknown;

/**
 * Wraps a function whose effect a capture cannot see by itself. While capturing, each call goes on record with
 * its arguments and its result. A playback compares the arguments and gives the result, without calling `fn`.
 * At any other time this returns `fn` itself.
 */
export function intercept<Fn extends (...args: never[]) => unknown>(name: string, fn: Fn): Fn {
  if (typeof name !== "string" || !NAME.test(name))
    throw new TypeError(
      `intercept: ${JSON.stringify(name)} is no name. Use letters, digits and . _ - : / @ $`,
    );
  if (typeof fn !== "function") throw new TypeError(`intercept: "${name}" needs a function to wrap`);
  const interceptor = Reflect.get(globalThis, INTERCEPTOR) as Interceptor | undefined;
  if (!interceptor) return fn;
  return function (this: unknown, ...args: never[]) {
    return interceptor(name, fn, this, args);
  } as Fn;
}
