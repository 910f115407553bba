// The objects that a capture can hold besides JSON's own.
import { isUtf8 } from "node:buffer";
import { Dirent, Stats, statfsSync, statSync } from "node:fs";
import { types } from "node:util";
import { bytesOf, viewOf } from "./bytes.js";

export type Fields = Record<string, unknown>;

export interface Kind {
  readonly tag: string;
  is(value: object): boolean;
  /** Something simpler, which is then encoded in its turn. */
  lower(value: never): unknown;
  raise(lowered: never): unknown;
}

function fromHex(hex: string): Buffer {
  const bytes = Buffer.from(hex, "hex");
  if (bytes.length * 2 !== hex.length) throw new RangeError("not hexadecimal");
  return bytes;
}

const ERRORS = [TypeError, RangeError, SyntaxError, ReferenceError, URIError, EvalError];
const ARRAYS = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array, DataView],
] as readonly (new (
  buffer: ArrayBuffer,
) => unknown)[];

function raiseError({ name = "Error", message = "", stack, cause, ...fields }: Fields): Error {
  const Class = ERRORS.find((one) => one.name === name) ?? Error;
  const error = new Class(String(message), cause === undefined ? {} : { cause });
  if (name !== error.name) Object.defineProperty(error, "name", { value: name, writable: true });
  error.stack = String(stack ?? `${name}: ${message}`);
  return Object.assign(error, fields);
}

function kind<Value, Lowered>(
  tag: string,
  is: (value: object) => boolean,
  lower: (value: Value) => Lowered,
  raise: (lowered: Lowered) => Value,
): Kind {
  return { tag, is, lower, raise };
}

function lowerError(error: Error): Fields {
  const { name, message, stack, cause } = error;
  return { name, message, ...(error as object), ...(cause === undefined ? {} : { cause }), stack };
}

function instances(tag: string, prototype: object): Kind {
  return kind<object, object>(
    tag,
    (value) => Object.getPrototypeOf(value) === prototype,
    (value) => ({ ...value }),
    (fields) => Object.create(prototype, Object.getOwnPropertyDescriptors(fields)),
  );
}

/** In the order of libuv's numbers for them, from 1. */
const ENTRY_TYPES = [
  ...(["File", "Directory", "SymbolicLink", "FIFO"] as const),
  ...(["Socket", "CharacterDevice", "BlockDevice"] as const),
];

// biome-ignore format: a table
export const KINDS: readonly Kind[] = [
  kind<Buffer, string>("$text", (value) => Buffer.isBuffer(value) && isUtf8(value), (bytes) => bytes.toString(), bytesOf),
  kind<Buffer, string>("$hex", Buffer.isBuffer, (bytes) => bytes.toString("hex"), fromHex),
  kind<ArrayBuffer, Buffer>("$memory", types.isArrayBuffer, (memory) => Buffer.from(memory), (bytes) => new Uint8Array(bytes).buffer),
  ...ARRAYS.map((Class) =>
    kind<ArrayBufferView, Buffer>(`$${Class.name}`, (value) => value instanceof Class, viewOf, (bytes) => new Class(new Uint8Array(bytes).buffer) as ArrayBufferView),
  ),
  kind<Date, string | null>("$date", types.isDate, (date) => date.toJSON(), (text) => new Date(text ?? Number.NaN)),
  kind<URL, string>("$url", (value) => value instanceof URL, (url) => url.href, (text) => new URL(text)),
  kind<Map<unknown, unknown>, [unknown, unknown][]>("$map", types.isMap, (map) => [...map], (pairs) => new Map(pairs)),
  kind<Set<unknown>, unknown[]>("$set", types.isSet, (set) => [...set], (items) => new Set(items)),
  kind<Error, Fields>("$error", (value) => value instanceof Error, lowerError, raiseError),
  kind<Fields, Fields>("$bare", (value) => Object.getPrototypeOf(value) === null, (bare) => ({ ...bare }), (fields) => Object.assign(Object.create(null), fields)),
  instances("$stats", Stats.prototype),
  // Node exports neither of these two classes.
  instances("$bigStats", Object.getPrototypeOf(statSync("/", { bigint: true }))),
  instances("$statfs", Object.getPrototypeOf(statfsSync("/"))),
  kind<Dirent, [name: string, type: string, folder: string]>(
    "$entry",
    (value) => value instanceof Dirent,
    (entry) => [entry.name, ENTRY_TYPES.find((type) => entry[`is${type}`]()) ?? "Unknown", entry.parentPath],
    ([name, type, folder]) =>
      Reflect.construct(Dirent, [name, (ENTRY_TYPES as string[]).indexOf(type) + 1, folder]),
  ),
];
