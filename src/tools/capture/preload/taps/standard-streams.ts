// The standard streams are made here, so that they are of the recorded kind whatever a playback's own are.

import fs from "node:fs";
import { Socket } from "node:net";
import { Readable, Writable } from "node:stream";
import tty from "node:tty";
import { stripVTControlCharacters } from "node:util";
import { printable } from "../../../../base/printable.js";
import { textOrBytes } from "../../bytes.js";
import { binding, builtin, type Fn, type Native } from "../internals.js";
import { words } from "../patch.js";
import { Player } from "../player.js";
import type { Tape } from "../tape.js";
import { nameHandle } from "./handles.js";
import { show, writeAll } from "./output.js";

const { isatty } = tty;
const OF_TERMINALS = words(
  "getColorDepth hasColors cursorTo moveCursor clearLine clearScreenDown getWindowSize",
);

function echo(fd: number, bytes: Buffer): void {
  const plain = (): string =>
    stripVTControlCharacters(bytes.toString()).split(/\r?\n/).map(printable).join("\n");
  show(fd, isatty(fd) ? plain() : bytes);
}

function output(tape: Tape, name: string, fd: number): Writable {
  const stream = new Writable({
    write(bytes: Buffer, _encoding, done) {
      try {
        if (tape.isOutside) writeAll(fd, bytes);
        else {
          tape.announce(`${name}.write`, [textOrBytes(bytes)]);
          if (tape instanceof Player && !tape.orders.isQuiet) echo(fd, bytes);
          tape.remark(name, "wrote", () => void writeAll(fd, bytes));
        }
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
    // Like Node's own, it cannot be closed.
    destroy(error, done) {
      done(error);
      (Reflect.get(this, "_undestroy") as Fn).call(this);
    },
  });
  const [columns, rows] = tape.start.terminals[name] ?? [];
  const methods = OF_TERMINALS.map((method) => [method, Reflect.get(tty.WriteStream.prototype, method)]);
  const terminal =
    columns === undefined ? {} : { isTTY: true, columns, rows, ...Object.fromEntries(methods) };
  return Object.assign(
    stream,
    { fd, _isStdio: true, _handle: { setBlocking: () => 0 }, ref: () => stream, unref: () => stream },
    terminal,
  );
}

interface InputHandle {
  reading: boolean;
  open(fd: number): number;
  readStop(): number;
  setRawMode?(mode: unknown): number;
}

function socketInput(tape: Tape, isTerminal: boolean): Readable {
  const { Pipe } = binding<{ Pipe: Native }>("pipe_wrap");
  const { TTY } = binding<{ TTY: Native }>("tty_wrap");
  const handle = tape.outside(
    () => (isTerminal && tape.isLive ? new TTY(0, {}) : new Pipe(0)) as InputHandle,
  );
  nameHandle(tape, handle, "stdin");
  if (!isTerminal && tape.isLive) tape.outside(() => handle.open(0));
  const stream = new Socket({ handle, readable: true, writable: false, manualStart: true } as object);
  // As with Node's own, a program that has paused its input can end.
  stream.on("pause", () =>
    process.nextTick(() => {
      if (!handle.reading || stream.readableFlowing) return;
      Reflect.get(stream, "_readableState").reading = handle.reading = false;
      handle.readStop();
    }),
  );
  const setRawMode = (isRaw: boolean): Readable => {
    tape.call(
      "stdin.setRawMode",
      [isRaw],
      () => void tty.ReadStream.prototype.setRawMode.call(stream as tty.ReadStream, isRaw),
    );
    return Object.assign(stream, { isRaw });
  };
  return isTerminal ? Object.assign(stream, { isTTY: true, isRaw: false, setRawMode }) : stream;
}

function input(tape: Tape): Readable {
  const kind = tape.call("stdin.open", [], () =>
    builtin<{ guessHandleType(fd: number): string }>("internal/util").guessHandleType(0),
  );
  if (kind === "FILE") return fs.createReadStream("", { fd: 0, autoClose: false });
  return ["TTY", "PIPE", "TCP"].includes(kind) ? socketInput(tape, kind === "TTY") : Readable.from([]);
}

export function tapStandardStreams(tape: Tape): void {
  const makers = {
    stdin: () => Object.assign(input(tape), { fd: 0 }),
    stdout: () => output(tape, "stdout", 1),
    stderr: () => output(tape, "stderr", 2),
  };
  for (const [name, make] of Object.entries(makers)) {
    let stream: unknown;
    Object.defineProperty(process, name, {
      get: () => (stream ??= make()),
      enumerable: true,
      configurable: true,
    });
  }
}
