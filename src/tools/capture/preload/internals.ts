// The way in to Node's own modules and bindings. Timers, sockets and signals can be caught whole only there.
import { Session } from "node:inspector";

export type Fn = (this: unknown, ...args: unknown[]) => unknown;
export type Native = { new (...args: unknown[]): object; readonly prototype: object };

interface Loaders {
  internalBinding(name: string): unknown;
  requireBuiltin(name: string): unknown;
}

/**
 * `--expose-internals` would do, but NODE_OPTIONS cannot carry it. Both loaders are in the closure of
 * `process.binding`, which a session within this process can read. It opens no port.
 */
function findLoaders(): Loaders {
  const session = new Session();
  session.connect();
  const ask = <Reply>(method: string, params: object): Reply => {
    let reply: unknown;
    session.post(method, params, (_error, result) => {
      reply = result;
    });
    return reply as Reply;
  };
  type Remote = { readonly objectId: string };
  type Properties = Record<"result" | "internalProperties", { name: string; value?: Remote }[]>;
  const inside = (object?: Remote): Properties =>
    ask("Runtime.getProperties", { ...object, ownProperties: true });
  const key = "fuzzyMonkeyLoaders";
  const found: Partial<Loaders> = {};
  Reflect.set(globalThis, key, found);
  try {
    // Its neighbour, since `--pending-deprecation` wraps `process.binding` itself.
    const { result } = ask<{ result: Remote }>("Runtime.evaluate", { expression: "process._linkedBinding" });
    const scopes = inside(result).internalProperties.find(({ name }) => name === "[[Scopes]]")?.value;
    for (const { value } of inside(scopes).result.slice(0, -1)) {
      const functionDeclaration = `function () { for (const name of ["internalBinding", "requireBuiltin"]) ${key}[name] ??= this.object?.[name]; }`;
      if (value?.objectId) ask("Runtime.callFunctionOn", { objectId: value.objectId, functionDeclaration });
    }
  } finally {
    Reflect.deleteProperty(globalThis, key);
    session.disconnect();
  }
  if (!found.internalBinding || !found.requireBuiltin)
    throw new Error("its internals are not where they were");
  return found as Loaders;
}

const loaders = findLoaders();

export function binding<Shape = object>(name: string): Shape {
  return loaders.internalBinding(name) as Shape;
}

export function builtin<Shape = object>(name: string): Shape {
  return loaders.requireBuiltin(name) as Shape;
}

/** The line, column and file from which the function that calls this was called. */
export const { getCallerLocation } = binding<{ getCallerLocation(): [number, number, string?] | undefined }>(
  "util",
);
