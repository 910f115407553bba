// TCP, Unix sockets, and standard input where that is a pipe or a terminal.
import { bytesOf, textOrBytes, viewOf } from "../../bytes.js";
import { binding, type Fn, type Native } from "../internals.js";
import { methodsOf } from "../patch.js";
import { checked } from "../player.js";
import type { Tape } from "../tape.js";
import { HandleClass } from "./handle-class.js";
import { knownLink, type Link, linkOf, nameHandle, nextName } from "./handles.js";
import { statusName, statusNumber } from "./statuses.js";
import { tapWrites } from "./stream-writes.js";

const {
  streamBaseState: state,
  kReadBytesOrError,
  kArrayBufferOffset,
} = binding<{
  streamBaseState: Int32Array;
  kReadBytesOrError: number;
  kArrayBufferOffset: number;
}>("stream_wrap");
const { UV_EOF } = binding<{ UV_EOF: number }>("uv");

/** What an HTTP server's connections read into. Node would allocate this much for each read. */
const SHARED = Buffer.allocUnsafeSlow(65_536);

function bytesRead({ userBuffer }: Link, memory: unknown, count: number): Buffer {
  if (userBuffer) return viewOf(userBuffer).subarray(0, count);
  if (memory) return Buffer.from(memory as ArrayBuffer, state[kArrayBufferOffset], count);
  const bytes = Buffer.allocUnsafe(count);
  SHARED.copy(bytes, 0, 0, count);
  return bytes;
}

/** Gives a link the inputs of reading, and returns what the native handle is to call. */
function reader(tape: Tape, link: Link, handle: object, onread: Fn): Fn {
  const give = (count: number, bytes?: Buffer): void => {
    state[kReadBytesOrError] = count;
    state[kArrayBufferOffset] = bytes?.byteOffset ?? 0;
    link.userBuffer = (onread.call(handle, bytes?.buffer) as Uint8Array | undefined) ?? link.userBuffer;
  };
  link.inputs.data = (data: unknown) => {
    let bytes = tape.isLive ? (data as Buffer) : viewOf(new Uint8Array(checked(tape, () => bytesOf(data))));
    link.bytesRead += bytes.length;
    while (link.userBuffer?.length && bytes.length > 0) {
      const count = bytes.copy(link.userBuffer);
      bytes = bytes.subarray(count);
      give(count);
    }
    if (bytes.length > 0) give(bytes.length, bytes);
  };
  link.inputs.end = () => give(UV_EOF);
  link.inputs.error = (name: unknown) => give(statusNumber(tape, name));
  return (memory) => {
    const count = state[kReadBytesOrError] ?? 0;
    if (count === UV_EOF) tape.arrive(link.source, "end", []);
    else if (count < 0) tape.arrive(link.source, "error", [statusName(count)]);
    else if (count > 0) {
      const bytes = bytesRead(link, memory, count);
      tape.arrive(link.source, "data", [textOrBytes(bytes)], [bytes]);
    }
    return link.userBuffer;
  };
}

function tapReads(handles: HandleClass): void {
  const { tape, methods, kind } = handles;
  const above = Object.getPrototypeOf(methods);
  const useUserBuffer = Reflect.get(methods, "useUserBuffer") as Fn;
  const given = new WeakMap<object, Fn>();
  Object.defineProperty(methods, "onread", {
    get() {
      return given.get(this);
    },
    set(onread: Fn) {
      given.set(this, onread);
      const link = linkOf(tape, this, kind);
      Reflect.set(above, "onread", link ? reader(tape, link, this, onread) : onread, this);
    },
  });
  handles.tap(
    ["readStart", "readStop"],
    (name) => (link, real, handle) => handles.quietStatus(link, name, () => real.call(handle)),
  );
  handles.tap(["useUserBuffer"], () => (link, real, handle, [buffer]) => {
    link.userBuffer = buffer as Uint8Array;
    return real.call(handle, buffer);
  });
  if (!tape.isLive) handles.tapGetter("bytesRead", (link) => link.bytesRead);
  // Told that nothing else reads a handle, an HTTP server has its parser do so, past all JavaScript.
  Object.defineProperty(methods, "_consumed", {
    get() {
      if (tape.isLive && knownLink(this)) useUserBuffer.call(this, SHARED);
      return true;
    },
  });
}

function tapListening(handles: HandleClass, Class: Native): void {
  const { tape } = handles;
  handles.tap(["listen"], (name) => (link, real, handle, args) => {
    const onconnection = handle.onconnection as Fn;
    link.inputs.connection = (name: unknown, client: object = new Class(0)) => {
      nameHandle(tape, client, String(name));
      onconnection.call(handle, 0, client);
    };
    link.inputs.error = (name: unknown) => onconnection.call(handle, statusNumber(tape, name));
    handle.onconnection = (status: number, client: object) => {
      if (status !== 0) return tape.arrive(link.source, "error", [statusName(status)]);
      const name = nextName("conn");
      tape.arrive(link.source, "connection", [name], [name, client]);
    };
    return handles.status(link, name, args, () => real.apply(handle, args));
  });
}

export function tapStreams(tape: Tape): void {
  for (const [kind, name] of Object.entries({ tcp: "TCP", pipe: "Pipe", tty: "TTY" })) {
    const Class = Reflect.get(binding(`${kind}_wrap`), name) as Native;
    const handles = new HandleClass(tape, Class.prototype, kind);
    // A terminal's own methods are left alone: only standard input is read from one, and that sees to them.
    const others = kind === "tty" ? [] : [...methodsOf(Class.prototype), "setBlocking"];
    tapReads(handles);
    tapWrites(handles);
    tapListening(handles, Class);
    handles.tapRequests(["connect", "connect6"], "connected", (status, handle, request) => [
      status,
      handle,
      request,
      status === 0,
      status === 0,
    ]);
    handles.tapRequests(["shutdown"], "shut", (status) => [status]);
    handles.tapTheRest(others);
  }
}
