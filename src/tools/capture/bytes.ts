import { isUtf8 } from "node:buffer";
import { Damage } from "./damage.js";

export function viewOf(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

/** Text where the bytes are text, as that is what a person can edit. */
export function textOrBytes(bytes: Buffer): string | Buffer {
  const text = bytes.toString();
  return !text.includes("\ufffd") || isUtf8(bytes) ? text : bytes;
}

export function bytesOf(value: unknown): Buffer {
  if (Buffer.isBuffer(value)) return value;
  if (typeof value === "string") return Buffer.from(value);
  throw new Damage('bytes are written as "text", or as {"$hex":"00ff"}');
}
