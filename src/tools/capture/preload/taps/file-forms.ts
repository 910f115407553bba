// Reads and writes that work on the caller's buffers. Only the bytes that move go on record.
import { bytesOf, textOrBytes, viewOf } from "../../bytes.js";
import type { Form } from "../calls.js";
import { checked } from "../player.js";
import type { Tape } from "../tape.js";

interface Range {
  readonly buffer?: unknown;
  readonly offset?: number | null;
  readonly length?: number | null;
  readonly position?: unknown;
}

/** One form for `(buffer, offset, length, position)`, `(buffer, options)` and `(options)`. */
function rangeOf([first, second, length, position]: unknown[]): Range {
  if (!ArrayBuffer.isView(first)) return (first ?? {}) as Range;
  if (typeof second === "object" && second !== null) return { ...second, buffer: first };
  return { buffer: first, offset: second, length, position } as Range;
}

function windowOf({ buffer, offset, length }: Range): Buffer | undefined {
  if (!ArrayBuffer.isView(buffer)) return undefined;
  return viewOf(buffer).subarray(
    offset ?? 0,
    typeof length === "number" ? (offset ?? 0) + length : undefined,
  );
}

function viewsOf(buffers: unknown): Buffer[] {
  return Array.isArray(buffers) ? buffers.filter(ArrayBuffer.isView).map(viewOf) : [];
}

/** What a read or a write is about, from its arguments after the descriptor. */
interface Transfer {
  readonly windows: Buffer[];
  readonly position: unknown;
  /** What the caller gets back with the count. */
  readonly given: unknown;
}

function single(args: unknown[]): Transfer {
  const [text, position, encoding] = args;
  if (typeof text === "string")
    return {
      windows: [Buffer.from(text, Buffer.isEncoding(`${encoding}`) ? (encoding as BufferEncoding) : "utf8")],
      position,
      given: text,
    };
  const range = rangeOf(args);
  return { windows: [windowOf(range) ?? Buffer.alloc(0)], position: range.position, given: range.buffer };
}

function vector([buffers, position]: unknown[]): Transfer {
  return { windows: viewsOf(buffers), position, given: buffers };
}

export const TRANSFERS = { read: single, readv: vector, write: single, writev: vector };

/** For a function of `fs`, whose first argument is the descriptor. */
export function transferForm(tape: Tape, name: keyof typeof TRANSFERS): Required<Omit<Form, "exempt">> {
  const of = (args: unknown[]): Transfer => TRANSFERS[name](args.slice(1));
  const isRead = name.startsWith("read");
  return {
    shown(args) {
      const { windows, position } = of(args);
      const what = isRead
        ? windows.reduce((sum, { length }) => sum + length, 0)
        : textOrBytes(Buffer.concat(windows));
      return [args[0], what, position ?? undefined];
    },
    pack: (count, args) => (isRead ? textOrBytes(Buffer.concat(of(args).windows, count as number)) : count),
    unpack(packed, args) {
      if (!isRead) return packed;
      const bytes = checked(tape, () => bytesOf(packed ?? ""));
      return of(args).windows.reduce((count, window) => count + bytes.copy(window, 0, count), 0);
    },
    extra: (args) => of(args).given,
  };
}

const DEFAULT_READ_BYTES = 16_384;

/** Gives a read that has no buffer the one that Node would make for it, so that a playback has it too. */
export function withBuffer(args: unknown[]): unknown[] {
  if (ArrayBuffer.isView(args[0])) return args;
  const callbacks = args.filter((arg) => typeof arg === "function");
  const options = (typeof args[0] === "object" ? args[0] : undefined) as Range | undefined;
  return [{ ...options, buffer: options?.buffer ?? Buffer.alloc(DEFAULT_READ_BYTES) }, ...callbacks];
}
