import { textOrBytes, viewOf } from "../../bytes.js";
import { binding, type Fn } from "../internals.js";
import type { HandleClass } from "./handle-class.js";
import { statusName, statusNumber } from "./statuses.js";

interface Request {
  oncomplete?: Fn;
  readonly writeStatus?: null;
}

/** Up to Node 24 the caller brings a request. Later, a write that has to wait returns one. */
const {
  streamBaseState: state,
  kBytesWritten,
  kLastWriteWasAsync,
  kLastWriteErr,
} = binding<{
  streamBaseState: Int32Array;
  kBytesWritten: number;
  kLastWriteWasAsync?: number;
  kLastWriteErr?: number;
}>("stream_wrap");

const PENDING = "pending";
const BEYOND_ASCII = /[\x80-\uffff]/;
const ENCODINGS: Readonly<Record<string, BufferEncoding | undefined>> = {
  writeUtf8String: "utf8",
  writeLatin1String: "latin1",
  writeAsciiString: "latin1",
  writeUcs2String: "utf16le",
  writeBuffer: undefined,
  writev: undefined,
};

function pieceOf(chunk: unknown, encoding: unknown): string | Buffer {
  if (typeof chunk !== "string") return viewOf(chunk as Uint8Array);
  const isText = encoding === "utf8" || (encoding === "latin1" && !BEYOND_ASCII.test(chunk));
  return isText ? chunk : Buffer.from(chunk, encoding as BufferEncoding);
}

/** All that one write sends, as text if it is that. */
function dataOf(name: string, [, data, allBuffers]: unknown[]): string | Buffer {
  if (name !== "writev") {
    const piece = pieceOf(data, ENCODINGS[name]);
    return typeof piece === "string" ? piece : textOrBytes(piece);
  }
  const chunks = data as unknown[];
  const pieces: (string | Buffer)[] = [];
  for (let at = 0; at < chunks.length; at += allBuffers ? 1 : 2) {
    if ((chunks[at] as string | Uint8Array).length > 0) pieces.push(pieceOf(chunks[at], chunks[at + 1]));
  }
  if (pieces.every((piece) => typeof piece === "string")) return pieces.join("");
  return textOrBytes(
    Buffer.concat(pieces.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece))),
  );
}

export function tapWrites(handles: HandleClass): void {
  const { tape } = handles;
  handles.tap(Object.keys(ENCODINGS), (name) => (link, real, handle, args) => {
    const data = dataOf(name, args);
    const brought = args[0] as Request | null;
    const oncomplete = brought?.oncomplete;
    tape.announce(`${link.name}.write`, [data]);
    const outcome = tape.remark(link.name, "wrote", () => {
      const answer = real.apply(handle, args) as number | Request;
      const status = typeof answer === "number" ? answer : state[kLastWriteErr ?? -1];
      const waiting = typeof answer === "number" ? state[kLastWriteWasAsync ?? -1] && brought : answer;
      if (status !== 0 || !waiting) return statusName(status);
      waiting.oncomplete = (ending) => tape.arrive(link.source, "written", [statusName(ending)]);
      return PENDING;
    });
    if (!tape.isLive) {
      state[kBytesWritten] = Buffer.byteLength(data);
      link.bytesWritten += state[kBytesWritten];
      if (kLastWriteWasAsync !== undefined) state[kLastWriteWasAsync] = Number(outcome === PENDING);
    }
    if (outcome !== PENDING) return outcome === undefined ? 0 : statusNumber(tape, outcome);
    const request = brought ?? { writeStatus: null };
    link.await("written", (ending) =>
      (oncomplete ?? request.oncomplete)?.call(request, statusNumber(tape, ending)),
    );
    if (kLastWriteErr !== undefined) state[kLastWriteErr] = 0;
    return brought ? 0 : request;
  });
  if (!tape.isLive) handles.tapGetter("bytesWritten", (link) => link.bytesWritten);
  handles.tapGetter("writeQueueSize", (link, real) => tape.call(`${link.name}.writeQueueSize`, [], real));
}
