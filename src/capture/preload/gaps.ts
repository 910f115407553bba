// What cannot be captured. Each is named when the program first does it, and a playback stops before it would.
import crypto from "node:crypto";
import fs from "node:fs";
import { basename } from "node:path";
import perfHooks from "node:perf_hooks";
import type { Native } from "./internals.js";
import { binding, getCallerLocation } from "./internals.js";
import { warn } from "./output.js";
import { define, patch, words } from "./patch.js";
import type { Tape } from "./tape.js";

const methodsOfClass = (module: string, name: string): object =>
  (Reflect.get(binding(module), name) as Native).prototype;

export function tapGaps(tape: Tape): void {
  const name = (owner: object, keys: string, what: (key: string) => string): void => {
    for (const key of words(keys))
      patch(
        owner,
        key,
        (real) =>
          function (...args) {
            // `fs.cp` and its like may use one of these, and are on record as a whole.
            if (!tape.isOutside && !getCallerLocation()?.[2]?.startsWith("node:internal/fs/"))
              tape.gap(what(key));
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
