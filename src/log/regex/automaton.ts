import type { Factor } from "./factors.js";
import type { SymbolSet } from "./syntax.js";
import { SYMBOLS, symbolOf } from "./syntax.js";

const LF = 0x0a;
const UNKNOWN = -1;
/** With at most 256 columns, that is 20 MiB. */
const MAX_STATES = 20_000;
const NONE: readonly number[] = [];

/** A place in a chain: the step that has just matched, with the steps that can follow it. */
interface Place {
  readonly id: number;
  readonly members: Uint8Array;
  readonly next: Place[];
  /** The factors of which a chain ends here. */
  readonly ends: number[];
}

const memberTables = new Map<SymbolSet, Uint8Array>();

function membersOf(symbols: SymbolSet): Uint8Array {
  const members =
    memberTables.get(symbols) ??
    Uint8Array.from(symbols.toString(2).padStart(SYMBOLS, "0"), Number).reverse();
  memberTables.set(symbols, members);
  return members;
}

/**
 * Finds many factors in one pass, at one table look-up a character however many there are. It is a
 * deterministic automaton whose states are made as the text first needs them.
 *
 * A state is the offset of its row in `table`. An entry is the next state, or UNKNOWN, or the complement of
 * the next state if some factor ends there. So the fast loops only have to look for a negative number.
 */
export class Automaton {
  /** Symbols that no step tells apart share a column. */
  readonly columns = new Uint8Array(SYMBOLS);
  table: Int32Array;
  /** Set once it has run out of states. From then on it names factors that are not there. */
  isFull = false;
  /** Row 0 skips to the end of a line, and so the complement of no other state is UNKNOWN. */
  readonly start: number;
  private readonly root: Place = { id: 0, members: new Uint8Array(0), next: [], ends: [] };
  private readonly all: readonly number[];
  private readonly states: (readonly Place[])[] = [[]];
  private readonly found: (readonly number[])[] = [NONE];
  private readonly entries = new Map<string, number>();
  private readonly firstSteps: (readonly Place[])[] = [];

  /** A factor's number is its place in the list. */
  constructor(factors: readonly Factor[]) {
    const sets = new Set([membersOf(1n << BigInt(LF))]);
    const children = new Map<Place, Map<SymbolSet, Place>>();
    let places = 0;
    for (const [number, factor] of factors.entries()) {
      for (const chain of factor) {
        let place = this.root;
        for (const { symbols, loops } of chain) {
          const siblings = children.get(place) ?? new Map<SymbolSet, Place>();
          const key = loops ? ~symbols : symbols;
          let child = siblings.get(key);
          if (!child) {
            child = { id: ++places, members: membersOf(symbols), next: [], ends: [] };
            if (loops) child.next.push(child);
            place.next.push(child);
            children.set(place, siblings.set(key, child));
            sets.add(child.members);
          }
          place = child;
        }
        place.ends.push(number);
      }
    }
    const kinds = new Map<string, number>();
    for (let symbol = 0; symbol < SYMBOLS; symbol++) {
      const kind = [...sets].map((members) => members[symbol]).join("");
      if (!kinds.has(kind)) kinds.set(kind, kinds.size);
      this.columns[symbol] = kinds.get(kind) ?? 0;
    }
    this.start = kinds.size;
    this.all = factors.map((_, number) => number);
    this.table = new Int32Array(64 * this.start).fill(UNKNOWN, this.start);
    this.table[this.columns[LF] ?? 0] = this.start;
    this.entryFor([]);
  }

  /** The numbers of the factors that are in the text, each once. It may name more, and never fewer. */
  find(text: string): readonly number[] {
    const { columns } = this;
    let { table, start: state } = this;
    let numbers = NONE;
    for (let at = 0; at < text.length; at++) {
      const symbol = symbolOf(text.charCodeAt(at));
      const entry = table[state + (columns[symbol] as number)] as number;
      if (entry >= 0) {
        state = entry;
        continue;
      }
      const next = this.follow(state, symbol);
      if (next === undefined) return this.all;
      table = this.table;
      state = next < 0 ? ~next : next;
      const here = this.found[state / this.start] ?? NONE;
      if (here.length > 0 && here !== numbers)
        numbers = numbers === NONE ? here : [...new Set([...numbers, ...here])];
    }
    return numbers;
  }

  /** The entry for a symbol, worked out if need be. Nothing if that takes a new state and the table is full. */
  follow(state: number, symbol: number): number | undefined {
    const column = this.columns[symbol] ?? 0;
    const known = this.table[state + column] ?? UNKNOWN;
    if (known !== UNKNOWN) return known;
    const takes = (place: Place): boolean => place.members[symbol] === 1;
    this.firstSteps[column] ??= this.root.next.filter(takes);
    const places = new Set(this.firstSteps[column]);
    for (const place of this.states[state / this.start] ?? [])
      for (const next of place.next) if (takes(next)) places.add(next);
    const entry = this.entryFor([...places].sort((a, b) => a.id - b.id));
    if (entry !== undefined) this.table[state + column] = entry;
    return entry;
  }

  private entryFor(places: readonly Place[]): number | undefined {
    const key = places.map(({ id }) => id).join();
    const known = this.entries.get(key);
    const state = this.states.length * this.start;
    if (known !== undefined) return known;
    this.isFull = this.states.length === MAX_STATES;
    if (this.isFull) return undefined;
    if (state + this.start > this.table.length) {
      const grown = new Int32Array(Math.min(MAX_STATES * this.start, 2 * this.table.length)).fill(UNKNOWN);
      grown.set(this.table);
      this.table = grown;
    }
    const numbers = [...new Set(places.flatMap(({ ends }) => ends))];
    this.states.push(places);
    this.found.push(numbers);
    const entry = numbers.length > 0 ? ~state : state;
    this.entries.set(key, entry);
    return entry;
  }
}
