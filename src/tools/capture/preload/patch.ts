import type { Fn } from "./internals.js";

export function define(owner: object, name: PropertyKey, value: unknown): void {
  const { enumerable = false } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
  Object.defineProperty(owner, name, { value, enumerable, writable: true, configurable: true });
}

/** Replaces a function, if this Node has it, with one that bears the same name and properties. */
export function patch(owner: object, name: string, make: (real: Fn) => Fn): void {
  const real: unknown = Reflect.get(owner, name);
  if (typeof real !== "function") return;
  const made = make(real as Fn);
  for (const key of Reflect.ownKeys(real)) {
    if (key === "prototype" || key === "arguments" || key === "caller") continue;
    Object.defineProperty(made, key, { ...Object.getOwnPropertyDescriptor(real, key), configurable: true });
  }
  define(owner, name, made);
}

export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

export function methodsOf(owner: object): string[] {
  return Object.entries(Object.getOwnPropertyDescriptors(owner)).flatMap(([name, { value }]) =>
    typeof value === "function" && name !== "constructor" ? name : [],
  );
}
