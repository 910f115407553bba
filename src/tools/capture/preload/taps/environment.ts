// A variable is on record where it is first read, so that the capture holds none that the program never asked for.

import { inspect } from "node:util";
import { getCallerLocation } from "../internals.js";
import { define, patch } from "../patch.js";
import type { Tape } from "../tape.js";

/** Node's own reading while it loads code, which a playback does afresh. */
export const LOADER = /^node:internal\/(modules|source_map)\//;

export function tapEnvironment(tape: Tape): void {
  const real = process.env;
  const known = new Map<string, string | undefined>();
  const read = (name: string, isNodes = false): string | undefined => {
    if (tape.isOutside) return real[name];
    if (!known.has(name))
      known.set(
        name,
        tape.variable(name, isNodes, () => real[name]),
      );
    return known.get(name);
  };
  const write = (name: string, value: unknown): boolean => {
    real[name] = `${value}`;
    if (!tape.isOutside) known.set(name, `${value}`);
    return true;
  };
  let listed = new Set<string>();
  const has = (name: string): boolean => (listed.has(name) && !known.has(name)) || read(name) !== undefined;
  const isVariable = (name: string | symbol): name is string =>
    typeof name === "string" && !(name in Object.prototype);
  const target = Object.defineProperty({}, inspect.custom, {
    value: () => ({ ...tapped }),
    configurable: true,
  });
  const tapped: NodeJS.ProcessEnv = new Proxy(target, {
    get(_target, name) {
      if (!isVariable(name)) return Reflect.get(target, name);
      const caller = known.has(name) ? "" : (getCallerLocation()?.[2] ?? "");
      return LOADER.test(caller) ? real[name] : read(name, caller.startsWith("node:"));
    },
    set: (_target, name, value) => write(name as string, value),
    defineProperty: (_target, name, { value }) => write(name as string, value),
    has: (_target, name) => (isVariable(name) ? has(name) : name in Object.prototype),
    deleteProperty(_target, name) {
      if (isVariable(name)) known.set(name, undefined);
      return Reflect.deleteProperty(real, name);
    },
    ownKeys() {
      if (tape.isOutside) return Object.keys(real);
      listed = new Set(tape.call("env.names", [], () => Object.keys(real)));
      return [...listed];
    },
    // A getter, since `Object.keys` asks this of every variable and reads none.
    getOwnPropertyDescriptor: (_target, name) =>
      isVariable(name) && has(name)
        ? { get: () => read(name), set: (value) => write(name, value), enumerable: true, configurable: true }
        : undefined,
  });
  define(process, "env", tapped);
  patch(process, "loadEnvFile", (load) => (...args) => {
    known.clear();
    return tape.isOutside ? load(...args) : tape.call("process.loadEnvFile", args, () => load(...args));
  });
}
