import { printable } from "../base/printable.js";
import { wordsOf } from "./words.js";

const SLOT_BITS = 12;
const DASH = 0x2d;

interface Known {
  readonly size: number;
  readonly words: readonly number[];
  readonly name: string;
}

const known: (Known | undefined)[] = Array(2 ** SLOT_BITS).fill(undefined);

/** Up to four bytes as a number. */
function wordAt(bytes: Buffer, words: DataView, at: number, to: number): number {
  if (at + 4 > bytes.length) return bytes.readIntLE(at, to - at);
  const unused = 8 * Math.max(0, at + 4 - to);
  return (words.getInt32(at, true) << unused) >> unused;
}

/**
 * A host's or a program's name, fit to print, or nothing for `-`. The same few come again and again, and
 * finding one costs much less than making a string.
 */
export function nameOf(bytes: Buffer, from: number, to: number): string | undefined {
  const size = to - from;
  if (size === 1 && bytes[from] === DASH) return undefined;
  const view = wordsOf(bytes);
  let hash = 0;
  for (let at = from; at < to; at += 4) hash = Math.imul(hash ^ wordAt(bytes, view, at, to), 0x9e3779b1 | 0);
  // A name has two slots, so that two which collide do not drive each other out on every line.
  const slot = (hash >>> (32 - SLOT_BITS)) & ~1;
  for (let way = 0; way < 2; way++) {
    const entry = known[slot + way];
    if (entry?.size !== size) continue;
    let at = from;
    while (at < to && entry.words[(at - from) >> 2] === wordAt(bytes, view, at, to)) at += 4;
    if (at >= to) return entry.name;
  }
  return learn(bytes, from, to, slot);
}

function learn(bytes: Buffer, from: number, to: number, slot: number): string {
  const words = Array.from({ length: (to - from + 3) >> 2 }, (_, at) =>
    wordAt(bytes, wordsOf(bytes), from + 4 * at, to),
  );
  // V8 keeps one copy of a property's name, and then compares it by address wherever it is a key.
  const [name = ""] = Object.keys({ [printable(bytes.toString("utf8", from, to))]: true });
  known[slot + 1] = known[slot];
  known[slot] = { size: to - from, words, name };
  return name;
}
