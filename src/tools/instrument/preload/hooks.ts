// Gets between Node and the program's files, after any compiler that the program loads them through.
import type { LoadFnOutput, LoadHook } from "node:module";
import Module, { syncBuiltinESMExports } from "node:module";
import { fileURLToPath } from "node:url";
import { PROBES } from "../rewrite/names.js";
import type { Instrumenter } from "./instrumenter.js";

type Compile = (code: string, path: string, format?: string, ...rest: unknown[]) => unknown;
type SyncLoad = (
  url: string,
  context: object,
  next: (url: string, context: object) => LoadFnOutput,
) => LoadFnOutput;

/** What Node's types do not have. `registerHooks` came with Node 22.15. */
const loader = Module as unknown as {
  readonly prototype: { _compile: Compile };
  _load(request: string, parent: { id?: string } | undefined, ...rest: unknown[]): unknown;
  register?: (url: string, ...rest: unknown[]) => unknown;
  registerHooks?: (hooks: { load: SyncLoad }) => { deregister(): void };
};

export const hasThreadHooks = Boolean(loader.registerHooks);

/** Compilers of CommonJS end by calling this. */
export function hookCommonJs(instrumenter: Instrumenter): void {
  const compile = loader.prototype._compile;
  loader.prototype._compile = function _compile(code, path, format, ...rest) {
    const source = instrumenter.instrument(path, { code, format });
    return compile.call(this, source.code, path, source.format, ...rest);
  };
}

function instrumented(instrumenter: Instrumenter, url: string, loaded: LoadFnOutput): LoadFnOutput {
  const { source, format } = loaded;
  // CommonJS gets its turn later, once Node has read from it what it exports, unless a compiler has taken it over.
  const isDue = format?.startsWith("module") || (format === "commonjs" && !hasThreadHooks);
  if (!source || !isDue || !url.startsWith("file:")) return loaded;
  const path = fileURLToPath(url);
  if (!instrumenter.admits(path)) return loaded;
  const code = typeof source === "string" ? source : new TextDecoder().decode(source);
  const result = instrumenter.instrument(path, { code, format: format ?? undefined });
  return { ...loaded, source: result.code, format: result.format as LoadFnOutput["format"] };
}

/** The hook that was registered last gets the others' results, so ours is registered again after each. */
function stayLast(name: "register" | "registerHooks", register: (original: never) => void): void {
  const original = loader[name];
  if (!original) throw new Error("ES modules need Node 18.19 or later");
  register(original as never);
  const apply = (_: unknown, self: unknown, args: unknown[]): unknown => {
    const result: unknown = Reflect.apply(original, self, args);
    register(original as never);
    return result;
  };
  Reflect.set(loader, name, new Proxy(original, { apply }));
  syncBuiltinESMExports();
}

export function hookModulesInThread(instrumenter: Instrumenter): void {
  const load: SyncLoad = (url, context, next) => instrumented(instrumenter, url, next(url, context));
  let last: { deregister(): void } | undefined;
  stayLast("registerHooks", (registerHooks: NonNullable<typeof loader.registerHooks>) => {
    last?.deregister();
    last = registerHooks({ load });
  });
}

/** An older Node runs hooks in a thread of their own, in which the preload has made `loadHooks` one of the probes. */
export function hookModulesFromAfar(): void {
  let count = 0;
  stayLast("register", (register: NonNullable<typeof loader.register>) =>
    register(`data:text/javascript,export const load = ${PROBES}.nextLoadHook(${++count})`),
  );
}

/** Makes hooks of which only the newest does anything. */
export function loadHooks(instrumenter: Instrumenter): (number: number) => LoadHook {
  let newest = 0;
  return (number) => {
    newest = number;
    return async (url, context, next) => {
      const loaded = await next(url, context);
      return number === newest ? instrumented(instrumenter, url, loaded) : loaded;
    };
  };
}

/** Node runs each `--require` again in the hooks' thread, which a program without hooks of its own does not expect. */
export function skipOtherPreloads(): void {
  if (/--(import|(experimental-)?loader)\b/.test(`${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`))
    return;
  const load = loader._load;
  loader._load = (request, parent, ...rest) =>
    parent?.id === "internal/preload" ? {} : load.call(loader, request, parent, ...rest);
}
