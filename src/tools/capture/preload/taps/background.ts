// Work that only computes, but off the main thread. A playback does it again, and hands it over at the recorded moment.
import crypto from "node:crypto";
import { awaitJob, newJob, record, type Style } from "../calls.js";
import { binding, type Fn, type Native } from "../internals.js";
import { define, patch, words } from "../patch.js";
import { Source, type Tape } from "../tape.js";

/** Returns what to call when the work has finished, with what is to happen in its turn. */
function inBackground(tape: Tape, name: string): (then: () => void) => void {
  let handOver = (): void => {};
  const source = awaitJob(tape, tape.call(name, [], newJob), { done: () => handOver() });
  source.isReady = false;
  return (then) => {
    handOver = then;
    tape.post(source, "done", []);
  };
}

const computedForCallback: Style = (tape, name, _form, real, self, args) => {
  const callback = args.at(-1);
  if (typeof callback !== "function") return real.apply(self, args);
  const finish = inBackground(tape, name);
  return real.call(self, ...args.slice(0, -1), (...results: unknown[]) => finish(() => callback(...results)));
};

const computedForPromise: Style = (tape, name, _form, real, self, args) =>
  new Promise((resolve, reject) => {
    const finish = inBackground(tape, name);
    (real.apply(self, args) as Promise<unknown>).then(
      (result) => finish(() => resolve(result)),
      (error) => finish(() => reject(error)),
    );
  });

function tapZlib(tape: Tape): void {
  const finishes = new WeakMap<object, (then: () => void) => void>();
  const held = (callback: Fn): Fn =>
    function (...args) {
      const finish = finishes.get(this as object);
      finishes.delete(this as object);
      return finish ? finish(() => callback.apply(this, args)) : callback.apply(this, args);
    };
  const classes = binding<Record<string, Native | undefined>>("zlib");
  for (const name of words("Zlib BrotliEncoder BrotliDecoder ZstdCompress ZstdDecompress")) {
    const methods = classes[name]?.prototype ?? {};
    patch(
      methods,
      "init",
      (real) =>
        function (...args) {
          return real.apply(
            this,
            args.map((arg) => (typeof arg === "function" ? held(arg as Fn) : arg)),
          );
        },
    );
    const tapped = new WeakSet<object>();
    patch(
      methods,
      "write",
      (real) =>
        function (...args) {
          const handle = this as { onerror: Fn };
          if (!tapped.has(handle)) handle.onerror = held(handle.onerror);
          tapped.add(handle);
          if (!tape.isOutside) finishes.set(handle, inBackground(tape, "zlib.write"));
          return real.apply(handle, args);
        },
    );
  }
}

/** The garbage collector is one more source of inputs. `fetch` uses it to drop bodies that nobody read. */
function tapFinalizers(tape: Tape): void {
  const waiting = new Map<number, () => void>();
  let last = 0;
  const source = tape.open(
    new Source("collector", {
      finalize(id: number) {
        const finalize = waiting.get(id);
        waiting.delete(id);
        finalize?.();
      },
    }),
  );
  class Tapped extends FinalizationRegistry<unknown> {
    readonly #cleanUp: Fn;
    readonly #idsByToken = new WeakMap<object, number[]>();

    constructor(cleanUp: Fn) {
      super((held) => {
        if (typeof held === "function") tape.outside(held as () => void);
        else if (tape.isLive && waiting.has(held as number)) tape.post(source, "finalize", [held]);
      });
      this.#cleanUp = cleanUp;
    }

    override register(target: object, held: unknown, token?: object): void {
      const finalize = this.#cleanUp.bind(undefined, held);
      const id = tape.isOutside ? undefined : ++last;
      super.register(target, id ?? finalize, token);
      if (id === undefined) return;
      waiting.set(id, finalize);
      if (token) this.#idsByToken.set(token, [...(this.#idsByToken.get(token) ?? []), id]);
    }

    override unregister(token: object): boolean {
      const wasWaiting = (this.#idsByToken.get(token) ?? []).filter((id) => waiting.delete(id)).length > 0;
      return super.unregister(token) ? wasWaiting || tape.isOutside : wasWaiting;
    }
  }
  define(globalThis, "FinalizationRegistry", Tapped);
}

export function tapBackground(tape: Tape): void {
  record(
    tape,
    crypto,
    "crypto",
    words("pbkdf2 scrypt hkdf argon2 verify checkPrime diffieHellman"),
    computedForCallback,
  );
  const subtle = Object.getPrototypeOf(crypto.webcrypto.subtle);
  const computing = words(
    "decrypt deriveBits deriveKey digest encrypt exportKey importKey sign unwrapKey verify wrapKey",
  );
  record(tape, subtle, "crypto.subtle", computing, computedForPromise, {
    exempt: /^node:internal\/crypto\//,
  });
  record(
    tape,
    Reflect.get(globalThis, "WebAssembly") ?? {},
    "WebAssembly",
    ["compile", "instantiate"],
    computedForPromise,
  );
  tapZlib(tape);
  tapFinalizers(tape);
}
