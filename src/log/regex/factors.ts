import { type SymbolSet, symbolsIn, type Term } from "./syntax.js";

/** One character out of a set or, with `loops`, one or more. */
export interface ChainElement {
  readonly symbols: SymbolSet;
  readonly loops: boolean;
}

/** A literal, generalised to sets of characters: `took \d+ms` is one chain. */
export type Chain = readonly ChainElement[];

/** Every match of a regex holds at least one of these chains. */
export type Factor = readonly Chain[];

const MAX_CHAINS = 24;
const MAX_STEPS = 96;
const MAX_UNROLLED = 16;
const NOTHING: Factor = [[]];
const SPACE_AND_LETTER = symbolsIn(" e");

/** Rough shares of characters in a log, to tell a rare chain from a common one. */
const SHARES: readonly (readonly [SymbolSet, number])[] = [
  [symbolsIn(" "), 0.12],
  [symbolsIn("etaoinsr"), 0.045],
  [symbolsIn("bcdfghjklmpquvwxyz"), 0.014],
  [symbolsIn("0123456789"), 0.015],
  [symbolsIn("-.:"), 0.02],
];
const OTHER_SHARE = 0.002;
const shares = new Map<SymbolSet, number>();

function count(set: SymbolSet): number {
  return set.toString(2).replaceAll("0", "").length;
}

function shareOf(symbols: SymbolSet): number {
  const known = shares.get(symbols);
  if (known !== undefined) return known;
  const share = Math.min(
    1,
    SHARES.reduce((sum, [set, each]) => sum + count(symbols & set) * each, count(symbols) * OTHER_SHARE),
  );
  shares.set(symbols, share);
  return share;
}

/** The chance that the factor is at a given place in a log. */
function chanceOf(factor: Factor): number {
  return factor.reduce(
    (sum, chain) => sum + chain.reduce((chance, step) => chance * shareOf(step.symbols), 1),
    0,
  );
}

/** What is known of a term's matches: all of them, or how they start and end and what they hold. */
type Knowledge =
  | { readonly exact: Factor }
  | {
      readonly exact?: undefined;
      readonly start: Factor;
      readonly end: Factor;
      readonly inside: readonly Factor[];
    };

const UNKNOWN: Knowledge = { start: NOTHING, end: NOTHING, inside: [] };

function join(left: Factor, right: Factor): Factor | undefined {
  if (left.length * right.length > MAX_CHAINS) return undefined;
  const chains = left.flatMap((first) => right.map((second) => [...first, ...second]));
  return chains.every((chain) => chain.length <= MAX_STEPS) ? chains : undefined;
}

/** The factors that say anything, rarest first. */
function usable(known: Knowledge): Factor[] {
  const all = known.exact ? [known.exact] : [known.start, ...known.inside, known.end];
  const factors = all.filter((factor) => factor.every((chain) => chain.length > 0));
  if (factors.length < 2) return factors;
  return factors
    .map((factor) => ({ factor, chance: chanceOf(factor) }))
    .sort((a, b) => a.chance - b.chance)
    .map(({ factor }) => factor);
}

/** Joins each run of plain steps at once, where joining them one by one would copy the chain every time. */
function withRunsJoined(parts: readonly Knowledge[]): Knowledge[] {
  const joined: Knowledge[] = [];
  let run: ChainElement[] | undefined;
  for (const part of parts) {
    const only = part.exact?.length === 1 ? part.exact[0] : undefined;
    if (only && run && run.length + only.length <= MAX_STEPS / 2) run.push(...only);
    else {
      run = only && [...only];
      joined.push(run ? { exact: [run] } : part);
    }
  }
  return joined;
}

function ofSequence(parts: readonly Knowledge[]): Knowledge {
  const closed: Factor[] = [];
  const inside: Factor[] = [];
  let open = NOTHING;
  for (const part of withRunsJoined(parts)) {
    const next = part.exact ?? part.start;
    const joined = join(open, next);
    if (!joined) closed.push(open);
    open = joined ?? next;
    if (part.exact) continue;
    closed.push(open);
    inside.push(...part.inside);
    open = part.end;
  }
  const [start, ...middle] = closed;
  return start ? { start, end: open, inside: [...middle, ...inside] } : { exact: open };
}

function ofChoice(parts: readonly Knowledge[]): Knowledge {
  if (parts.every((part) => part.exact)) return { exact: parts.flatMap((part) => part.exact ?? []) };
  const best = parts.map((part) => usable(part)[0]);
  return {
    start: NOTHING,
    end: NOTHING,
    inside: best.every((factor) => factor) ? [best.flatMap((factor) => factor ?? [])] : [],
  };
}

function ofRepeat(term: Term, min: number, max: number): Knowledge {
  // A run of `.` would make the automaton remember every chain that began in it, and so grow without end.
  if (term.kind === "atom" && (term.symbols & SPACE_AND_LETTER) === SPACE_AND_LETTER) return UNKNOWN;
  const once = knowledgeOf(term);
  const times = (count: number): Knowledge => ofSequence(Array.from({ length: count }, () => once));
  if (min === max && min <= MAX_UNROLLED) return times(min);
  if (term.kind === "atom" && !term.mayBePair) {
    const count = Math.max(1, Math.min(min, MAX_UNROLLED));
    const chain = Array.from({ length: count }, (_, at) => ({
      symbols: term.symbols,
      loops: at === count - 1 && max > 1,
    }));
    return { exact: min === 0 ? [[], chain] : [chain] };
  }
  if (min === 0) return max === 1 && once.exact ? { exact: [[], ...once.exact] } : UNKNOWN;
  const least = times(Math.min(min, MAX_UNROLLED));
  return least.exact ? { start: least.exact, end: least.exact, inside: [] } : least;
}

function knowledgeOf(term: Term): Knowledge {
  switch (term.kind) {
    case "atom":
      return term.mayBePair ? UNKNOWN : { exact: [[{ symbols: term.symbols, loops: false }]] };
    case "sequence":
      return ofSequence(term.terms.map(knowledgeOf));
    case "choice":
      return ofChoice(term.terms.map(knowledgeOf));
    case "repeat":
      return ofRepeat(term.term, term.min, term.max);
    case "backreference":
      return UNKNOWN;
    default:
      return { exact: NOTHING };
  }
}

/** What a look-around finds takes up no text, but it is in the line all the same. */
function lookedFor(term: Term): Factor[] {
  if (term.kind === "sequence") return term.terms.flatMap(lookedFor);
  return term.kind === "look" && !term.negated ? factorsOf(term.term) : [];
}

/**
 * To find `1\d\d\dms` beside `2\d\d\dms`, the automaton would have to remember each of the last digits, with a
 * state for every number. So a short start is widened to the run that follows it, as in `\d\d\d\dms`.
 */
function tamed(chain: Chain): Chain {
  const run = [1, 2].find((at) => {
    const symbols = chain[at]?.symbols ?? 0n;
    return (
      symbols === chain[at + 1]?.symbols &&
      chain.slice(0, at).every((step) => (step.symbols & ~symbols) === 0n)
    );
  });
  return run === undefined
    ? chain
    : chain.map((step, at) => (at < run ? { ...step, symbols: chain[run]?.symbols ?? 0n } : step));
}

/** The longest plain text in a chain, with a step on each side. It lets more through, and needs few states. */
export function plainPart(chain: Chain): Chain {
  const plain = chain.map(({ symbols, loops }) => (!loops && count(symbols) <= 2 ? "p" : " ")).join("");
  const [longest] = [...plain.matchAll(/p+/g)].sort((a, b) => b[0].length - a[0].length);
  return longest ? chain.slice(Math.max(0, longest.index - 1), longest.index + longest[0].length + 1) : chain;
}

const MOST_FACTORS = 4;

/** Factors of a regex, the rarest first. Any one of them will do to rule lines out. */
export function factorsOf(term: Term): Factor[] {
  const inside = [...new Set([...usable(knowledgeOf(term)), ...lookedFor(term)])];
  return usable({ start: NOTHING, end: NOTHING, inside })
    .slice(0, MOST_FACTORS)
    .map((factor) => factor.map(tamed));
}

export function chainOf(text: string): Chain {
  return text.split("").map((unit) => ({ symbols: symbolsIn(unit), loops: false }));
}
