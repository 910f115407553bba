// What cannot be captured. Each is named when the program first does it, and a playback stops before it would.

import crypto from "node:crypto";
import fs from "node:fs";
import inspector from "node:inspector";
import { basename } from "node:path";
import perfHooks from "node:perf_hooks";
import { binding, builtin, getCallerLocation, type Native } from "./internals.js";
import { define, patch, words } from "./patch.js";
import type { Tape } from "./tape.js";
import { warn } from "./taps/output.js";

/** `fs.cp` and its like are on record as a whole, and a worker is named for itself, not for its ports. */
const WHOLES = /^node:internal\/fs\//;
const WORKERS = /^node:internal\/(worker$|worker\/messaging|modules\/)/;

const methodsOfClass = (module: string, name: string): object =>
  (Reflect.get(binding(module), name) as Native).prototype;

export function tapGaps(tape: Tape): void {
  const name = (owner: object, keys: string, what: (key: string) => string, exempt = WHOLES): void => {
    for (const key of words(keys))
      patch(
        owner,
        key,
        (real) =>
          function (...args) {
            if (!tape.isOutside && !exempt.test(getCallerLocation()?.[2] ?? "")) tape.gap(what(key));
            return real.apply(this, args);
          },
      );
  };
  const nameClass = (module: string, key: string, what: string): void => {
    const owner = binding<Record<string, Native | undefined>>(module);
    const Class = owner[key];
    const construct = (real: Native, args: unknown[], Target: NewableFunction): object => {
      if (!tape.isOutside) tape.gap(what);
      return Reflect.construct(real, args, Target);
    };
    if (Class) define(owner, key, new Proxy(Class, { construct }));
  };
  name(methodsOfClass("process_wrap", "Process"), "spawn", () => "a child process");
  name(binding("spawn_sync"), "spawn", () => "a child process");
  name(process, "execve", () => "process.execve");
  name(methodsOfClass("worker", "Worker"), "startThread", () => "a worker thread");
  name(binding("tls_wrap"), "wrap", () => "TLS");
  name(methodsOfClass("http2", "Http2Session"), "consume", () => "HTTP/2");
  name(fs, "watch watchFile opendir opendirSync openAsBlob mkdtempDisposableSync", (key) => `fs.${key}`);
  name(fs.promises, "watch opendir glob mkdtempDisposable", (key) => `fs.promises.${key}`);
  const making = (): string => "the making of a key";
  name(crypto, "generateKey generateKeySync generateKeyPair generateKeyPairSync encapsulate", making);
  name(Object.getPrototypeOf(crypto.webcrypto.subtle), "generateKey", making);
  for (const Class of [crypto.ECDH, crypto.DiffieHellman, crypto.DiffieHellmanGroup])
    name(Class.prototype, "generateKeys", making);
  name(methodsOfClass("messaging", "MessagePort"), "postMessage", () => "a MessagePort", WORKERS);
  name(crypto, "generatePrime generatePrimeSync", making);
  patch(
    crypto,
    "createDiffieHellman",
    (real) =>
      function (...args) {
        if (typeof args[0] === "number" && !tape.isOutside) tape.gap(making());
        return real.apply(this, args);
      },
  );
  name(methodsOfClass("trace_events", "CategorySet"), "enable", () => "node:trace_events");
  name(Atomics, "waitAsync", () => "Atomics.waitAsync");
  name(inspector, "open", () => "inspector.open");
  name(
    builtin<{ FileHandle: Native }>("internal/fs/promises").FileHandle.prototype,
    "pull pullSync writer",
    (key) => `FileHandle.${key}`,
  );
  name(perfHooks, "monitorEventLoopDelay", () => "monitorEventLoopDelay");
  nameClass("wasi", "WASI", "node:wasi");
  if (process.versions.sqlite)
    for (const key of ["DatabaseSync", "Database"]) nameClass("sqlite", key, "node:sqlite");

  // An addon may only compute, or have its effects intercepted, so a playback loads it and goes on.
  patch(
    process,
    "dlopen",
    (real) =>
      function (...args) {
        const addon = basename(String(args[1]));
        if (!tape.isOutside) {
          tape.announce("process.dlopen", [addon]);
          if (tape.isLive)
            warn(
              `cannot capture what the native addon ${addon} does by itself. Wrap its effects in intercept().`,
            );
        }
        return real.apply(this, args);
      },
  );
}
