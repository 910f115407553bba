const [MORE, BITS] = [0x80, 7];
const MOST_BYTES_EACH = 5;

/** Whole numbers as the gaps between them, which takes little over a byte for each. */
export class NumberSet {
  static readonly EMPTY = new NumberSet([]);
  private readonly bytes: Uint8Array;

  constructor(rising: readonly number[]) {
    const room = Buffer.allocUnsafe(rising.length * MOST_BYTES_EACH);
    let [length, last] = [0, 0];
    for (const number of rising) {
      let gap = number - last;
      for (; gap >= MORE; gap >>>= BITS) room[length++] = gap | MORE;
      room[length++] = gap;
      last = number;
    }
    this.bytes = new Uint8Array(room.subarray(0, length));
  }

  /** In rising order, up to the first that is at least `until`. Returns the last one. */
  each(visit: (number: number) => void, until = Number.POSITIVE_INFINITY): number | undefined {
    const { bytes } = this;
    let last: number | undefined;
    for (let at = 0, number = 0, shift = 0; at < bytes.length; at++) {
      const byte = bytes[at] ?? 0;
      number += (byte & ~MORE) << shift;
      shift = byte & MORE ? shift + BITS : 0;
      if (shift > 0) continue;
      visit(number);
      last = number;
      if (number >= until) break;
    }
    return last;
  }

  includes(wanted: number): boolean {
    return this.each(() => {}, wanted) === wanted;
  }
}
