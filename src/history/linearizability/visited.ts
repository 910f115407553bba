/**
 * The points that a search has been at. A point is some words that must be equal, and then some that are sets.
 * One whose sets hold all of an earlier one's has spent more to get as far, and so counts as visited too.
 */
export class Visited {
  private heads = new Int32Array(256);
  /** Each entry is where the next of its bucket is, its hash, and a point. None is at 0. */
  private entries = new Int32Array(1024);
  private size = 1;
  private count = 0;

  constructor(
    private readonly equalWords: number,
    private readonly words: number,
  ) {}

  get bytes(): number {
    return this.entries.byteLength + this.heads.byteLength;
  }

  /** Returns whether the point at `from` is new. */
  add(source: Int32Array, from: number): boolean {
    const { equalWords, words, heads } = this;
    let { entries } = this;
    let hash = 0;
    for (let word = 0; word < equalWords; word++) {
      hash = Math.imul(hash ^ (source[from + word] as number), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    const bucket = hash & (heads.length - 1);
    for (let entry = heads[bucket] as number; entry !== 0; entry = entries[entry] as number) {
      let word = 0;
      while (word < equalWords && entries[entry + 2 + word] === source[from + word]) word++;
      if (word < equalWords) continue;
      while (word < words && ((entries[entry + 2 + word] as number) & ~(source[from + word] as number)) === 0)
        word++;
      if (word === words) return false;
    }
    const entry = this.size;
    this.size += words + 2;
    if (this.size > entries.length) entries = this.entries = grown(entries, this.size);
    entries[entry] = heads[bucket] as number;
    entries[entry + 1] = hash;
    for (let word = 0; word < words; word++) entries[entry + 2 + word] = source[from + word] as number;
    heads[bucket] = entry;
    if (++this.count > heads.length) this.spread();
    return true;
  }

  private spread(): void {
    const { entries } = this;
    const heads = new Int32Array(4 * this.heads.length);
    for (let entry = 1; entry < this.size; entry += this.words + 2) {
      const bucket = (entries[entry + 1] as number) & (heads.length - 1);
      entries[entry] = heads[bucket] as number;
      heads[bucket] = entry;
    }
    this.heads = heads;
  }
}

export function grown(array: Int32Array, least: number): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(Math.max(least, 2 * array.length));
  larger.set(array);
  return larger;
}
