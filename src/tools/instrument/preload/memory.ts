// The counters of a process. All its threads share them, so one can write them out while another hangs.
import { BUILD_ID_BYTES } from "../../../triage/explain/feedback/build-id.js";
import { type Counts, MOST_COUNTERS } from "../../../triage/explain/feedback/sites.js";

const MOST_FILES = 50_000;
const [NEXT_COUNTER, NEXT_FILE] = [0, 1];

/** It can be sent to another thread. */
export interface Memory {
  readonly counters: Float64Array;
  readonly next: Int32Array;
  /** For each file: its build's id, its first counter, and how many it has. */
  readonly ids: Uint8Array;
  readonly firsts: Int32Array;
  readonly sizes: Int32Array;
}

export function newMemory(): Memory {
  const numbers = (count: number): Int32Array => new Int32Array(new SharedArrayBuffer(4 * count));
  return {
    // Only the pages that are used take up memory.
    counters: new Float64Array(new SharedArrayBuffer(8 * MOST_COUNTERS)),
    next: numbers(2),
    ids: new Uint8Array(new SharedArrayBuffer(BUILD_ID_BYTES * MOST_FILES)),
    firsts: numbers(MOST_FILES),
    sizes: numbers(MOST_FILES),
  };
}

/** Returns the number of the file's first counter. */
export function allot({ next, ids, firsts, sizes }: Memory, id: string, size: number): number {
  const [first, file] = [Atomics.add(next, NEXT_COUNTER, size), Atomics.add(next, NEXT_FILE, 1)];
  if (first < 0 || first + size > MOST_COUNTERS || file >= MOST_FILES)
    throw new Error(`a process can have ${MOST_COUNTERS / 1e6} million counters in ${MOST_FILES} files`);
  ids.set(Buffer.from(id, "hex"), file * BUILD_ID_BYTES);
  firsts[file] = first;
  Atomics.store(sizes, file, size);
  return first;
}

export function countsIn({ counters, next, ids, firsts, sizes }: Memory): Counts {
  // A file that several threads have loaded has counters in each.
  const copies = new Map<string, { size: number; starts: number[] }>();
  for (let file = 0; file < Math.min(MOST_FILES, Atomics.load(next, NEXT_FILE)); file++) {
    const size = Atomics.load(sizes, file);
    if (size === 0) continue;
    const id = Buffer.from(ids.buffer, file * BUILD_ID_BYTES, BUILD_ID_BYTES).toString("hex");
    copies.set(id, { size, starts: [...(copies.get(id)?.starts ?? []), firsts[file] ?? 0] });
  }
  const counts: Record<string, number[]> = Object.create(null);
  for (const [id, { size, starts }] of copies) {
    const pairs: number[] = [];
    for (let counter = 0; counter < size; counter++) {
      let count = 0;
      for (const start of starts) count += counters[start + counter] ?? 0;
      if (count > 0) pairs.push(counter, count);
    }
    counts[id] = pairs;
  }
  return counts;
}
