import { ALL_SYMBOLS, type SymbolSet, type Term } from "./syntax.js";

/** The steps that the native engine may take on one line in the worst case: some tens of milliseconds. */
const STEP_BUDGET = 3e7;

function canBeEmpty(term: Term): boolean {
  if (term.kind === "sequence") return term.terms.every(canBeEmpty);
  if (term.kind === "choice") return term.terms.some(canBeEmpty);
  return term.kind === "repeat" ? term.min === 0 || canBeEmpty(term.term) : term.kind !== "atom";
}

/** The symbols that can come next when `term` is about to be tried, with `after` following it. */
function firstOf(term: Term, after: SymbolSet): SymbolSet {
  switch (term.kind) {
    case "atom":
      return term.symbols;
    case "sequence":
      return term.terms.reduceRight((next, part) => firstOf(part, next), after);
    case "choice":
      return term.terms.reduce((all, part) => all | firstOf(part, after), 0n);
    case "repeat":
      return firstOf(term.term, after) | (term.min === 0 ? after : 0n);
    case "edge":
      return after;
    default:
      return ALL_SYMBOLS;
  }
}

/** Upper bounds, for one starting place: the paths that outlive their next character, and the steps on each. */
interface Cost {
  readonly paths: number;
  readonly steps: number;
}

type CostOn = (length: number) => Cost;

/** A look-behind runs backwards, where the next character decides nothing. There `forks` is set. */
function costOf(term: Term, after: SymbolSet, forks: boolean): CostOn {
  if (term.kind === "sequence") {
    let next = after;
    const parts = term.terms.toReversed().map((part) => {
      const cost = costOf(part, next, forks);
      next = firstOf(part, next);
      return cost;
    });
    return (length) =>
      parts
        .map((part) => part(length))
        .reduce((a, b) => ({ paths: a.paths * b.paths, steps: a.steps + b.steps }), { paths: 1, steps: 0 });
  }
  if (term.kind === "choice") {
    const parts = term.terms.map((part) => costOf(part, after, forks));
    const firsts = term.terms.map((part) => firstOf(part, after));
    // Without common bits, a sum is the same as a union.
    const isDecided =
      !forks &&
      firsts.reduce((a, b) => a + b) === firsts.reduce((a, b) => a | b) &&
      term.terms.filter(canBeEmpty).length < 2;
    return (length) =>
      parts
        .map((part) => part(length))
        .reduce((a, b) => ({
          paths: isDecided ? Math.max(a.paths, b.paths) : a.paths + b.paths,
          steps: Math.max(a.steps, b.steps),
        }));
  }
  if (term.kind === "repeat") {
    const first = firstOf(term.term, after);
    const body = costOf(term.term, term.max > 1 ? first | after : after, forks);
    const isDecided = !forks && (first & after) === 0n && !canBeEmpty(term.term);
    return (length) => {
      const { paths, steps } = body(length);
      const rounds = Math.min(term.max, Math.max(term.min, length));
      const exits = isDecided ? 1 : rounds - term.min + 1;
      // Where each round is a path of its own, the rounds are counted already.
      return { paths: exits * paths ** rounds, steps: (rounds * Math.max(1, steps)) / exits };
    };
  }
  if (term.kind === "look") {
    const body = costOf(term.term, 0n, forks || term.behind);
    return (length) => ({ paths: 1, steps: body(length).paths * (1 + body(length).steps) });
  }
  return (length) => ({ paths: 1, steps: term.kind === "backreference" ? length : 0 });
}

/** Tells whether a backtracking engine is sure to finish this regex quickly on a text of some length. */
export function safetyOf(term: Term): (length: number) => boolean {
  const costOn = costOf(term, 0n, false);
  return (length) => {
    const { paths, steps } = costOn(length);
    return length * paths * (1 + steps) <= STEP_BUDGET;
  };
}
