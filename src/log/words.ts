// Reading four bytes at a time halves the cost of the loops that every byte of a log goes through.

let last: { readonly bytes: Uint8Array; readonly words: DataView } | undefined;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Like `viewOf`, for records: many in a row lie in one buffer. */
export function wordsOf(bytes: Uint8Array): DataView {
  if (last?.bytes !== bytes) last = { bytes, words: viewOf(bytes) };
  return last.words;
}

/** Sets the top bit of each byte that is zero, and no other bit. */
function zeroBytes(word: number): number {
  return ~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word | 0x7f7f7f7f);
}

/** The offset of the first `byte` from `from` up to `to`, or `to`. */
export function findByte(bytes: Uint8Array, byte: number, from: number, to: number): number {
  const words = wordsOf(bytes);
  const wanted = Math.imul(byte, 0x01010101);
  let at = from;
  for (; at + 4 <= to; at += 4) {
    const found = zeroBytes(words.getInt32(at, true) ^ wanted);
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
  while (at < to && bytes[at] !== byte) at++;
  return at;
}
