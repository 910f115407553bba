import { wordsOf } from "../words.js";
import type { Chain, Factor } from "./factors.js";
import { SYMBOLS, type SymbolSet } from "./syntax.js";

const LF = 0x0a;
/** At 512 bytes each, that is 8 MiB. */
const MAX_STATES = 16_384;
export const TABLE_ENTRIES = MAX_STATES * SYMBOLS;
const NONE: readonly number[] = [];

/** Where `table` leads if a factor has ended or the way is not known yet. Nothing leads out of it. */
export const STUCK = 0;
/** Passes over the rest of a line. */
export const SKIP_LINE = 1;
export const START = 2;

/** The state after four bytes. */
function afterWord(table: Uint16Array, state: number, word: number): number {
  const first = table[(state << 8) | (word & 255)] as number;
  const second = table[(first << 8) | ((word >>> 8) & 255)] as number;
  const third = table[(second << 8) | ((word >>> 16) & 255)] as number;
  return table[(third << 8) | (word >>> 24)] as number;
}

export function union(first: readonly number[], second: readonly number[]): readonly number[] {
  if (first.length === 0 || second.length === 0 || first === second)
    return first.length === 0 ? second : first;
  const more = second.filter((number) => !first.includes(number));
  return more.length === 0 ? first : first.concat(more);
}

/** A place in a chain: the step that has just matched, with the steps that can follow it. */
interface Place {
  readonly id: number;
  readonly members: Uint8Array;
  readonly next: Place[];
  /** The factors of which a chain ends here. */
  readonly ends: number[];
}

interface State {
  readonly number: number;
  readonly places: readonly Place[];
  /** The factors that end here. */
  readonly found: readonly number[];
}

/** By text, as a map hashes only the lowest 64 bits of a `bigint`, which all letters share. */
const memberTables = new Map<string, Uint8Array>();

const tablesOfSteps = new WeakMap<Chain[number], Uint8Array>();

/** An automaton is built several times from much the same chains. */
function tableOf(step: Chain[number]): Uint8Array {
  const members = tablesOfSteps.get(step) ?? membersOf(step.symbols);
  tablesOfSteps.set(step, members);
  return members;
}

function membersOf(symbols: SymbolSet): Uint8Array {
  const key = symbols.toString(32);
  let members = memberTables.get(key);
  if (members) return members;
  members = new Uint8Array(SYMBOLS);
  const bits = symbols.toString(2);
  for (let at = bits.indexOf("1"); at >= 0; at = bits.indexOf("1", at + 1)) members[bits.length - 1 - at] = 1;
  memberTables.set(key, members);
  return members;
}

/** The chains as a tree, in which those that start alike share their places. Returns its first places. */
function treeOf(factors: readonly Factor[]): Place[] {
  const root: Place = { id: 0, members: new Uint8Array(0), next: [], ends: [] };
  let places = 0;
  for (const [number, factor] of factors.entries()) {
    for (const chain of factor) {
      let place = root;
      for (const step of chain) {
        const [parent, members, loops] = [place, tableOf(step), step.loops];
        const known = parent.next.find(
          (child) => child !== parent && child.members === members && (child.next[0] === child) === loops,
        );
        place = known ?? { id: ++places, members, next: [], ends: [] };
        if (known) continue;
        if (loops) place.next.push(place);
        parent.next.push(place);
      }
      place.ends.push(number);
    }
  }
  return root.next;
}

/**
 * Finds many factors in one pass, at one table look-up a character however many there are. It is a
 * deterministic automaton whose states are made as the text first needs them.
 */
export class Automaton {
  /** The next state, at `state << 8 | symbol`. As STUCK is never left, a loop need only test at its end. */
  table = new Uint16Array(32 * SYMBOLS);
  /** Set once it has run out of states. From then on it names factors that are not there. */
  isFull = false;
  private readonly first: readonly Place[];
  private readonly firstBySymbol: (readonly Place[] | undefined)[] = Array(SYMBOLS);
  private readonly afreshBySymbol: (State | undefined)[] = Array(SYMBOLS);
  private readonly states: State[] = [STUCK, SKIP_LINE, START].map((number) => ({
    number,
    places: [],
    found: NONE,
  }));
  /** By their place in `table`, the states that it does not lead to, since a factor ends there. */
  private readonly finds = new Map<number, State>();
  private readonly byPlaces = new Map<string, State>();

  /** A factor's number is its place in the list. */
  constructor(private readonly factors: readonly Factor[]) {
    this.first = treeOf(factors);
    this.byPlaces.set("", this.states[START] as State);
    this.table.fill(SKIP_LINE, SKIP_LINE << 8, (SKIP_LINE + 1) << 8)[(SKIP_LINE << 8) | LF] = START;
  }

  /** Keeps the table in this place of `TABLE_ENTRIES` from now on. */
  moveTableTo(place: Uint16Array<ArrayBuffer>): void {
    if (this.table === place) return;
    place.set(this.table);
    this.table = place;
  }

  /**
   * The numbers of the factors that are in these symbols, each once. It may name more, and never fewer.
   * Text in ASCII is its own symbols.
   */
  find(symbols: Uint8Array, from: number, to: number): readonly number[] {
    const words = wordsOf(symbols);
    let state = START;
    let numbers = NONE;
    for (let at = from; at < to; ) {
      const { table } = this;
      for (; at + 4 <= to; at += 4) {
        const next = afterWord(table, state, words.getInt32(at, true));
        if (next === STUCK) break;
        state = next;
      }
      for (; at < to; at++) {
        const next = table[(state << 8) | (symbols[at] as number)] as number;
        if (next === STUCK) break;
        state = next;
      }
      if (at === to) break;
      const next = this.follow(state, symbols[at++] as number);
      if (!next) return this.factors.map((_, number) => number);
      state = next.number;
      numbers = union(numbers, next.found);
    }
    return numbers;
  }

  /** The next state where `table` says STUCK. Nothing if that takes a new state and there is no room for one. */
  follow(number: number, symbol: number): Pick<State, "number" | "found"> | undefined {
    const known = this.finds.get((number << 8) | symbol);
    if (known) return known;
    const state = this.states[number] as State;
    this.firstBySymbol[symbol] ??= this.first.filter(({ members }) => members[symbol] === 1);
    const starting = this.firstBySymbol[symbol];
    const going: Place[] = [];
    for (const place of state.places)
      for (const next of place.next)
        if (next.members[symbol] === 1 && !going.includes(next)) going.push(next);
    // Most characters carry no chain on, and lead to the same state from wherever they come.
    if (going.length === 0) this.afreshBySymbol[symbol] ??= this.stateFor(starting);
    const next =
      going.length === 0
        ? this.afreshBySymbol[symbol]
        : this.stateFor([...new Set([...starting, ...going])].sort((a, b) => a.id - b.id));
    if (next?.found === NONE) this.table[(number << 8) | symbol] = next.number;
    else if (next) this.finds.set((number << 8) | symbol, next);
    return next;
  }

  private stateFor(places: readonly Place[]): State | undefined {
    const key = places.map(({ id }) => id).join();
    const known = this.byPlaces.get(key);
    if (known) return known;
    const number = this.states.length;
    this.isFull = number === MAX_STATES;
    if (this.isFull) return undefined;
    if (number * SYMBOLS === this.table.length) {
      const grown = new Uint16Array(2 * this.table.length);
      grown.set(this.table);
      this.table = grown;
    }
    // A table that was moved may hold another automaton's rows.
    this.table.fill(STUCK, number << 8, (number + 1) << 8);
    const found = [...new Set(places.flatMap(({ ends }) => ends))];
    const state = { number, places, found: found.length > 0 ? found : NONE };
    this.states.push(state);
    this.byPlaces.set(key, state);
    return state;
  }
}
