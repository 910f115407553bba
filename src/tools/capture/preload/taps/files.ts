// Files are caught at the public functions, whose lines a person can read. File streams call those too.

import fs from "node:fs";
import { promisify } from "node:util";
import { textOrBytes, viewOf } from "../../bytes.js";
import { asPromise, atOnce, type Form, record, type Style, toCallback } from "../calls.js";
import { builtin, type Fn, getCallerLocation, type Native } from "../internals.js";
import { define, patch, words } from "../patch.js";
import type { Tape } from "../tape.js";
import { LOADER } from "./environment.js";
import { TRANSFERS, transferForm, withBuffer } from "./file-forms.js";

/** Code is loaded from the disk in a playback too, and one function of `fs` that calls another is one event. */
const exempt = /^node:(fs$|internal\/(modules\/|source_map\/|fs\/(?!streams|sync_write_stream)))/;

const BY_PATH =
  words(`access chmod chown copyFile cp lchown link lstat lutimes mkdir mkdtemp readdir readFile readlink
  realpath rename rm rmdir stat statfs symlink truncate unlink utimes`);
const BY_DESCRIPTOR = words("open close exists glob fchmod fchown fdatasync fstat fsync ftruncate futimes");
const OF_HANDLES = words("chmod chown datasync readFile stat sync truncate utimes");
const WHOLE_WRITES = ["writeFile", "appendFile"];
const transfers = Object.keys(TRANSFERS) as (keyof typeof TRANSFERS)[];

const { FileHandle } = builtin<{ FileHandle: Native }>("internal/fs/promises");

function plain(arg: unknown): unknown {
  if (arg instanceof FileHandle) return (arg as fs.promises.FileHandle).fd;
  return ArrayBuffer.isView(arg) ? textOrBytes(viewOf(arg)) : arg;
}

const PLAIN: Form = { exempt, shown: (args) => args.map(plain) };

/** Data that comes from an iterator is the program's doing, so it is gathered before the world gets it. */
function gathering(at: number): Style {
  return (tape, name, form, real, self, args) => {
    const data = args[at] as AsyncIterable<string | Uint8Array> | undefined;
    const isIterated =
      typeof data === "object" &&
      !ArrayBuffer.isView(data) &&
      (Symbol.asyncIterator in Object(data) || Symbol.iterator in Object(data));
    if (!isIterated) return asPromise(tape, name, form, real, self, args);
    const options = args[at + 1] as BufferEncoding | { encoding?: BufferEncoding } | undefined;
    const encoding = (typeof options === "string" ? options : options?.encoding) ?? "utf8";
    return (async () => {
      const chunks: Uint8Array[] = [];
      for await (const chunk of data)
        chunks.push(typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk);
      return asPromise(tape, name, form, real, self, args.with(at, Buffer.concat(chunks)));
    })();
  };
}

function tapFileHandles(tape: Tape): void {
  const methods = FileHandle.prototype;
  const own: Form = { exempt, shown: (args, self) => [self, ...args].map(plain) };
  record(tape, methods, "file", OF_HANDLES, asPromise, own);
  record(tape, methods, "file", WHOLE_WRITES, gathering(0), own);
  for (const name of transfers) {
    const form = transferForm(tape, name);
    const [count, given] = [
      name.startsWith("read") ? "bytesRead" : "bytesWritten",
      name.endsWith("v") ? "buffers" : "buffer",
    ];
    const withDescriptor: Style = (_tape, title, _form, real, self, args) => {
      const all = [plain(self), ...(name === "read" ? withBuffer(args) : args)];
      const unpack = (packed: unknown): object =>
        Object.assign(Object.create(null), { [count]: form.unpack(packed, all), [given]: form.extra(all) });
      const pack = (result: unknown): unknown => form.pack(Reflect.get(result as object, count), all);
      return asPromise(
        tape,
        title,
        { shown: form.shown, pack, unpack },
        () => real.apply(self, all.slice(1)),
        self,
        all,
      );
    };
    record(tape, methods, "file", [name], withDescriptor, { exempt });
  }
  // Only this kind of stream reads through `read`.
  patch(
    methods,
    "readableWebStream",
    (real) =>
      function (options) {
        return real.call(this, { ...(options as object), type: "bytes" });
      },
  );
  const opening: Style = (_tape, name, _form, open, self, args) => {
    let real: fs.promises.FileHandle | undefined;
    const pack = (handle: unknown): number => {
      real = handle as fs.promises.FileHandle;
      return real.fd;
    };
    const close = (fd: unknown): unknown =>
      asPromise(tape, "file.close", {}, () => real?.close(), undefined, [fd]);
    const unpack = (fd: unknown): object =>
      new FileHandle({ fd, getAsyncId: () => 0, close: () => close(fd) });
    return asPromise(tape, name, { pack, unpack }, open, self, args);
  };
  record(tape, fs.promises, "fs.promises", ["open"], opening, { exempt });
}

export function tapFiles(tape: Tape): void {
  const { readFileSync } = fs;
  const all = [...BY_PATH, ...BY_DESCRIPTOR, ...WHOLE_WRITES];
  record(tape, fs.realpath, "fs.realpath", ["native"], toCallback, PLAIN);
  record(tape, fs.realpathSync, "fs.realpathSync", ["native"], atOnce, PLAIN);
  record(tape, fs, "fs", all, toCallback, PLAIN);
  record(
    tape,
    fs,
    "fs",
    all.map((name) => `${name}Sync`),
    atOnce,
    PLAIN,
  );
  define(fs.exists, promisify.custom, (path: string) => new Promise((resolve) => fs.exists(path, resolve)));
  for (const name of transfers) {
    const form = { ...transferForm(tape, name), exempt };
    const buffered: Style = (_tape, title, _form, real, self, [fd, ...args]) =>
      toCallback(tape, title, form, real, self, [fd, ...(name === "read" ? withBuffer(args) : args)]);
    record(tape, fs, "fs", [name], buffered, form);
    record(tape, fs, "fs", [`${name}Sync`], atOnce, form);
  }
  record(
    tape,
    fs.promises,
    "fs.promises",
    BY_PATH.filter((name) => name !== "readFile"),
    asPromise,
    PLAIN,
  );
  record(tape, fs.promises, "fs.promises", WHOLE_WRITES, gathering(1), PLAIN);
  patch(
    fs.promises,
    "readFile",
    (real) =>
      function (...args) {
        const caller = getCallerLocation()?.[2] ?? "";
        // Modules that were read in the background would run in an order that is up to the disk.
        if (LOADER.test(caller))
          return new Promise((resolve) => resolve(tape.outside(() => (readFileSync as Fn)(...args))));
        if (tape.isOutside || exempt.test(caller)) return real.apply(this, args);
        return asPromise(tape, "fs.promises.readFile", PLAIN, real, this, args);
      },
  );
  tapFileHandles(tape);
}
