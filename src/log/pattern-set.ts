import { inScope, type Pattern, textTest } from "./pattern.js";
import type { LogRecord } from "./record.js";
import { Automaton } from "./regex/automaton.js";
import { BoundedRegex } from "./regex/bounded.js";
import { type Chain, chainOf, type Factor, plainPart } from "./regex/factors.js";
import type { Hit, Sieve } from "./regex/sieve.js";
import { NOT_ASCII, symbolsIn, toSymbols } from "./regex/syntax.js";

const NONE: readonly number[] = [];
/** After so many tries in vain, the factors are reviewed. It grows fourfold each time, so reviews soon cost nothing. */
const FIRST_REVIEW = 2048;
/** A factor that lets through more than this share of the vain tries is worth replacing. */
const POOR_SHARE = 1 / 200;

/** Any part of a chain will do for it. Each time that the automaton runs out of states, the next of these is taken. */
const SHORTENINGS: readonly ((chain: Chain) => Chain)[] = [
  (chain) => chain,
  plainPart,
  ...[24, 12, 6, 3, 1].map((steps) => (chain: Chain) => plainPart(chain).slice(0, steps)),
];

/** Bytes that are not yet the text that patterns see: UTF-8, and colour codes. */
const NEEDS_DECODING: Factor = [[{ symbols: NOT_ASCII | symbolsIn("\x1b"), loops: false }], chainOf("#033")];
const IN_NUMBERS = symbolsIn("0123456789.e+-Infinity");

/** JSON can spell a value in another way than a pattern sees it: a string with escapes, or a number. */
function fieldFactors(fields: NonNullable<Pattern["fields"]>): Factor[] {
  return Object.values(fields)
    .flatMap((regex) => BoundedRegex.of(regex).factors)
    .filter((factor) => factor.every((chain) => chain.some(({ symbols }) => (symbols & IN_NUMBERS) === 0n)))
    .map((factor) => [...factor, chainOf("\\")]);
}

interface Member {
  readonly pattern: Pattern;
  readonly test: (text: string, severity: number) => boolean;
  readonly factors: readonly Factor[];
  /** For each factor that has been tried, its vain tries for each character read. */
  readonly rates: number[];
  chosen: number;
  vainTries: number;
  isRetired: boolean;
}

/**
 * Many patterns, tried at about the cost of one. One pass finds a factor of each, and a regex runs only on
 * the lines that hold its factor. A factor that proves common in this log is replaced by another.
 */
export class PatternSet {
  private readonly members: readonly Member[];
  /** The patterns with no factor, which have to be tried on every line. */
  private unfiltered: readonly number[] = NONE;
  private automaton: Automaton | undefined;
  private shortening = 0;
  private charsRead = 0;
  private vainTries = 0;
  private reviewAt = FIRST_REVIEW;

  constructor(patterns: readonly Pattern[]) {
    this.members = patterns.map((pattern) => {
      const factors = [...BoundedRegex.of(pattern.regex).factors, ...fieldFactors(pattern.fields ?? {})];
      return {
        pattern,
        test: textTest(pattern),
        factors,
        rates: [],
        chosen: 0,
        vainTries: 0,
        isRetired: false,
      };
    });
    this.build();
  }

  get size(): number {
    return this.members.length;
  }

  /** The numbers of the patterns that match a record, or that would if `text` were its message. */
  matching(record: LogRecord, text?: string): readonly number[] {
    this.charsRead += record.to - record.from;
    return this.matchingAmong(this.candidates(record, text), record, text);
  }

  /** Like `matching`, for a line whose candidates `sift` has found. */
  matchingAmong(candidates: readonly number[], record: LogRecord, text?: string): readonly number[] {
    if (this.automaton?.isFull) this.shorten();
    if (this.vainTries >= this.reviewAt) this.review();
    const { unfiltered } = this;
    const found = candidates.length === 0 ? NONE : this.tryEach(candidates, record, text, NONE);
    return unfiltered.length === 0 ? found : this.tryEach(unfiltered, record, text, found);
  }

  /** This pattern is of no more interest. It is not reported again. */
  retire(number: number): void {
    const member = this.members[number];
    if (member) member.isRetired = true;
  }

  /** Where the lines are that may match, and their candidates. Nothing if every line has to be tried. */
  sift(sieve: Sieve, lines: Buffer): readonly Hit[] | undefined {
    this.charsRead += lines.length;
    // A line of a file has no severity to speak of.
    if (this.unfiltered.some((number) => this.members[number]?.pattern.severity === undefined))
      return undefined;
    return this.automaton ? sieve.sift(this.automaton, lines, this.members.length) : [];
  }

  private candidates(record: LogRecord, text: string | undefined): readonly number[] {
    const { automaton } = this;
    if (!automaton) return NONE;
    const inBytes = text === undefined ? automaton.find(record.bytes, record.from, record.to) : undefined;
    // The factor after the members' own is NEEDS_DECODING.
    if (inBytes && (inBytes.length === 0 || !inBytes.includes(this.members.length))) return inBytes;
    const symbols = toSymbols(text ?? record.message);
    return automaton.find(symbols, 0, symbols.length);
  }

  private tryEach(
    numbers: readonly number[],
    record: LogRecord,
    text: string | undefined,
    before: readonly number[],
  ): readonly number[] {
    let found = before;
    for (const number of numbers) {
      const member = this.members[number];
      if (!member) continue;
      if (!member.isRetired && !inScope(member.pattern, record)) continue;
      if (!member.isRetired && member.test(text ?? record.message, record.severity)) {
        if (found === NONE) found = [number];
        else (found as number[]).push(number);
      } else {
        member.vainTries++;
        this.vainTries++;
      }
    }
    return found;
  }

  private review(): void {
    let changed = false;
    for (const member of this.members) {
      const { rates, factors, chosen } = member;
      if (member.vainTries > POOR_SHARE * this.vainTries) {
        rates[chosen] = member.vainTries / this.charsRead;
        member.chosen = rates.length < factors.length ? rates.length : rates.indexOf(Math.min(...rates));
        changed ||= member.chosen !== chosen || member.isRetired;
      }
      member.vainTries = 0;
    }
    this.vainTries = 0;
    this.charsRead = 0;
    this.reviewAt *= 4;
    if (changed) this.build();
  }

  private shorten(): void {
    this.shortening = Math.min(this.shortening + 1, SHORTENINGS.length - 1);
    this.build();
  }

  private build(): void {
    const factors = this.members.map((member) => (member.isRetired ? [] : member.factors[member.chosen]));
    this.unfiltered = factors.flatMap((factor, number) => (factor ? [] : number));
    const isNeeded = factors.some((factor) => factor && factor.length > 0);
    this.automaton = isNeeded
      ? new Automaton([
          ...factors.map((factor = []) => factor.map(SHORTENINGS[this.shortening] ?? plainPart)),
          NEEDS_DECODING,
        ])
      : undefined;
  }
}
