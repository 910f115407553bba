import type { Term } from "./syntax.js";

const MAX_STATES = 20_000;
/** For one text: a second or two. It is enough for an ordinary regex on a line of the greatest size. */
const MAX_VISITS = 40_000_000;

/** Whether something holds at a place in the text. */
type Check = (at: number) => boolean;

/** A state of a nondeterministic automaton: it takes a character, makes a check, or only forks. */
interface State {
  readonly takes?: (char: string) => boolean;
  readonly checks?: Term;
  next: State[];
  /** The last step in which it was reached. */
  seenAt: number;
}

class TooComplex extends Error {}

/**
 * Matches in time linear in the text, by following all paths at once. Each look-around is worked out for the
 * whole text in one pass of its own. Single characters and edges are left to the native engine, so that they
 * mean just what they mean there. Libraries of this kind have no look-around, which generated patterns need.
 */
export class LinearRegex {
  private readonly accept: State = { next: [], seenAt: 0 };
  private readonly entries = new Map<Term, State>();
  private readonly natives = new Map<string, RegExp>();
  private states = 0;
  private steps = 0;
  private visits = 0;

  /** Nothing for a regex with a backreference, or with counts that come to too many states. */
  static compile(term: Term, flags: string): LinearRegex | undefined {
    try {
      return new LinearRegex(term, flags);
    } catch (error) {
      if (error instanceof TooComplex) return undefined;
      throw error;
    }
  }

  private constructor(
    private readonly root: Term,
    private readonly flags: string,
  ) {
    this.entries.set(root, this.build(root, this.accept, false));
  }

  /** Nothing if it would take too long. */
  test(text: string): boolean | undefined {
    this.visits = 0;
    const checks = new Map<Term, Check>();
    // An inner look-around was entered before the one that holds it.
    for (const [term, entry] of this.entries) {
      if (term.kind !== "look") continue;
      const ends = this.run(entry, text, !term.behind, checks);
      checks.set(term, (at) => (ends[at] === 1) !== term.negated);
    }
    const ends = this.run(this.entries.get(this.root) ?? this.accept, text, false, checks);
    return this.visits > MAX_VISITS ? undefined : ends.includes(1);
  }

  private native(source: string): RegExp {
    const regex = this.natives.get(source) ?? new RegExp(source, `${this.flags}y`);
    this.natives.set(source, regex);
    return regex;
  }

  private state(next: State[], more?: Pick<State, "takes" | "checks">): State {
    if (++this.states > MAX_STATES) throw new TooComplex();
    return { takes: more?.takes, checks: more?.checks, next, seenAt: 0 };
  }

  private build(term: Term, next: State, backwards: boolean): State {
    switch (term.kind) {
      case "atom": {
        const regex = this.native(term.source);
        const native = (char: string): boolean => {
          regex.lastIndex = 0;
          return regex.test(char);
        };
        const ascii: boolean[] = [];
        const takes = (char: string): boolean => {
          const code = char.charCodeAt(0);
          if (code >= 128) return native(char);
          ascii[code] ??= native(char);
          return ascii[code];
        };
        return this.state([next], { takes });
      }
      case "sequence":
        return (backwards ? term.terms : term.terms.toReversed()).reduce(
          (rest, part) => this.build(part, rest, backwards),
          next,
        );
      case "choice":
        return this.state(term.terms.map((part) => this.build(part, next, backwards)));
      case "repeat":
        return this.buildRepeat(term, next, backwards);
      case "backreference":
        throw new TooComplex();
      default:
        // A look-ahead holds wherever its reverse ends, run from the end of the text.
        if (term.kind === "look" && !this.entries.has(term))
          this.entries.set(term, this.build(term.term, this.accept, !term.behind));
        return this.state([next], { checks: term });
    }
  }

  private buildRepeat({ term, min, max }: Term & { kind: "repeat" }, next: State, backwards: boolean): State {
    let entry = next;
    if (max === Number.POSITIVE_INFINITY) {
      entry = this.state([next]);
      entry.next.push(this.build(term, entry, backwards));
    } else
      for (let count = min; count < max; count++)
        entry = this.state([next, this.build(term, entry, backwards)]);
    for (let count = 0; count < min; count++) entry = this.state([this.build(term, entry, backwards)]);
    return entry;
  }

  /** Marks each place at which a match ends, wherever it began. */
  private run(entry: State, text: string, backwards: boolean, looks: ReadonlyMap<Term, Check>): Uint8Array {
    const ends = new Uint8Array(text.length + 1);
    const byCodePoint = this.flags.includes("u");
    const holds = (check: Term, at: number): boolean => {
      if (check.kind !== "edge") return looks.get(check)?.(at) ?? false;
      const regex = this.native(check.source);
      regex.lastIndex = at;
      return regex.test(text);
    };
    let open: State[] = [];
    for (let at = backwards ? text.length : 0; at >= 0 && at <= text.length && this.visits <= MAX_VISITS; ) {
      const width = byCodePoint && (text.codePointAt(backwards ? at - 2 : at) ?? 0) > 0xffff ? 2 : 1;
      const char = backwards ? text.substring(at - width, at) : text.substring(at, at + width);
      const step = ++this.steps;
      const moved: State[] = [];
      for (let state: State | undefined = entry; state; state = open.pop()) {
        if (state.seenAt === step) continue;
        state.seenAt = step;
        this.visits++;
        if (state === this.accept) ends[at] = 1;
        const goesOn = state.takes
          ? char !== "" && state.takes(char)
          : !state.checks || holds(state.checks, at);
        if (goesOn) for (const next of state.next) (state.takes ? moved : open).push(next);
      }
      open = moved;
      at += backwards ? -width : width;
    }
    return ends;
  }
}
