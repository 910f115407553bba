import { readFileSync } from "node:fs";
import { packageFile } from "../../base/package-files.js";
import { type Automaton, SKIP_LINE, START, STUCK, TABLE_ENTRIES } from "./automaton.js";

const LF = 0x0a;
const LANES = 4;
const PAGE_BYTES = 64 * 1024;
/** The most that is scanned at a time. */
export const BLOCK_BYTES = 256 * 1024;
const BLOCK_AT = 2 * TABLE_ENTRIES;
const LANES_AT = BLOCK_AT + BLOCK_BYTES;

export interface Hit {
  readonly at: number;
  /** The factors that end there. Nothing if the line has to be looked at again, in another way. */
  readonly found: readonly number[] | undefined;
}

interface Loops {
  runTogether(lanes: number, count: number): number;
  countLines(from: number, to: number): number;
}

// Node's types leave WebAssembly to the browser's library.
declare const WebAssembly: {
  Memory: new (size: { initial: number }) => { readonly buffer: ArrayBuffer };
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { readonly exports: Loops };
};

/** Finds the lines of a block that may hold a factor, without taking it apart. */
export class Sieve {
  private readonly block: Buffer;
  private readonly table: Uint16Array<ArrayBuffer>;
  /** For each lane, where in the memory it has got to, and its state. */
  private readonly places: Int32Array;
  private readonly states: Int32Array;
  private readonly loops: Loops;

  constructor() {
    const memory = new WebAssembly.Memory({ initial: LANES_AT / PAGE_BYTES + 1 });
    const module = new WebAssembly.Module(readFileSync(packageFile("dist/sieve.wasm")));
    this.loops = new WebAssembly.Instance(module, { sieve: { memory } }).exports;
    this.table = new Uint16Array(memory.buffer, 0, TABLE_ENTRIES);
    this.block = Buffer.from(memory.buffer, BLOCK_AT, BLOCK_BYTES);
    this.places = new Int32Array(memory.buffer, LANES_AT, LANES);
    this.states = new Int32Array(memory.buffer, LANES_AT + 4 * LANES, LANES);
  }

  /** Takes whole lines, and returns the copy that the other methods' offsets are in. */
  load(lines: Buffer): Buffer {
    return this.block.subarray(0, lines.copy(this.block));
  }

  countLines(from: number, to: number): number {
    return this.loops.countLines(BLOCK_AT + from, BLOCK_AT + to);
  }

  /**
   * Returns, in order, the places where a factor ends. A byte stands for itself, so text that is not ASCII
   * needs a factor that catches it: `giveUpAt`, after which the rest of the line is passed over. An automaton
   * that was used before this one is spoilt.
   */
  sift(automaton: Automaton, lines: Buffer, giveUpAt: number): Hit[] {
    const { places, states } = this;
    automaton.moveTableTo(this.table);
    const ends = [1, 2, 3, 4].map(
      (part) => lines.indexOf(LF, (lines.length * part) >> 2) + 1 || lines.length,
    );
    const starts = [0, ...ends.slice(0, -1)];
    const hits = ends.map((): Hit[] => []);
    const walk = (lane: number, from: number, to: number): void => {
      states[lane] = this.walk(automaton, states[lane] as number, from, to, hits[lane] as Hit[], giveUpAt);
    };
    states.fill(START);
    const shortest = Math.min(...ends.map((end, lane) => end - (starts[lane] as number)));
    for (let done = 0; done < shortest; done++) {
      for (let lane = 0; lane < LANES; lane++) places[lane] = BLOCK_AT + (starts[lane] as number) + done;
      done += this.loops.runTogether(LANES_AT, shortest - done);
      for (let lane = 0; lane < LANES && done < shortest; lane++) {
        const at = (starts[lane] as number) + done;
        walk(lane, at, at + 1);
      }
    }
    for (const [lane, end] of ends.entries()) walk(lane, (starts[lane] as number) + shortest, end);
    return ([] as Hit[]).concat(...hits);
  }

  /** Goes on a byte at a time, and returns the state. */
  private walk(
    automaton: Automaton,
    before: number,
    from: number,
    to: number,
    hits: Hit[],
    giveUpAt: number,
  ): number {
    let state = before;
    for (let at = from; at < to; at++) {
      const byte = this.block[at] as number;
      const plain = this.table[(state << 8) | byte] as number;
      if (plain !== STUCK) {
        state = plain;
        continue;
      }
      const next = automaton.follow(state, byte);
      const found = next?.found.includes(giveUpAt) ? undefined : next?.found;
      if (found?.length !== 0) hits.push({ at, found });
      state = next && found ? next.number : byte === LF ? START : SKIP_LINE;
    }
    return state;
  }
}
