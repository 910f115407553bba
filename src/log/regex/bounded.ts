import { createContext, Script } from "node:vm";
import { codeOf, HarnessError } from "../../base/errors.js";
import { readableSource } from "../../base/generated-pattern.js";
import { safetyOf } from "./backtracking.js";
import { type Factor, factorsOf } from "./factors.js";
import { LinearRegex } from "./linear.js";
import { matchingFlags, parseRegex, type Term } from "./syntax.js";

const STOP_AFTER_MS = 1000;
/** A regex that is not safe even on a line this short is worth a word to its author. */
const SHORT_LINE = 40;
const MAX_KNOWN = 5000;

const bySource = new Map<string, BoundedRegex>();
const byIdentity = new WeakMap<RegExp, BoundedRegex>();
let stoppable: { readonly script: Script; readonly context: { work?: () => unknown } } | undefined;

/** A regex that cannot hang the process, however it backtracks. */
export class BoundedRegex {
  readonly factors: readonly Factor[];
  private readonly term: Term | undefined;
  private readonly safety: (length: number) => boolean;
  private everywhere: RegExp | undefined;
  private longestSafe = 0;
  private shortestUnsafe = Number.POSITIVE_INFINITY;
  private linear: LinearRegex | null | undefined;
  /** The length of the shortest line on which it had to be stopped. */
  private stoppedAt = Number.POSITIVE_INFINITY;

  static of(regex: RegExp): BoundedRegex {
    let bounded = byIdentity.get(regex);
    if (bounded) return bounded;
    if (bySource.size === MAX_KNOWN) bySource.clear();
    bounded = bySource.get(String(regex)) ?? new BoundedRegex(new RegExp(regex, matchingFlags(regex)));
    bySource.set(String(regex), bounded);
    byIdentity.set(regex, bounded);
    return bounded;
  }

  private constructor(private readonly regex: RegExp) {
    this.term = parseRegex(regex);
    this.factors = this.term ? factorsOf(this.term) : [];
    this.safety = this.term ? safetyOf(this.term) : () => false;
  }

  /** What to tell the author of a regex that may backtrack without end. */
  get warning(): string | undefined {
    if (!this.term || this.isSafeOn(SHORT_LINE)) return undefined;
    const how = this.linearForm
      ? "matched by a slower method that takes linear time"
      : "stopped if it takes a second on one line";
    return `the pattern /${readableSource(this.regex)}/ may backtrack without end, so it is ${how}`;
  }

  test(text: string): boolean {
    if (this.isSafeOn(text.length)) return this.regex.test(text);
    const linear = text.length < this.stoppedAt ? this.linearForm : null;
    return linear?.test(text) ?? this.execOrStop(text) !== null;
  }

  /** The first group of the first match. */
  capture(text: string): string | undefined {
    if (!this.test(text)) return undefined;
    return (this.isSafeOn(text.length) ? this.regex.exec(text) : this.execOrStop(text))?.[1];
  }

  /** Every match, from left to right. */
  matches(text: string): RegExpExecArray[] {
    this.everywhere ??= new RegExp(this.regex, `${this.regex.flags}g`);
    const find = (): RegExpExecArray[] => [...text.matchAll(this.everywhere as RegExp)];
    if (!this.test(text)) return [];
    return this.isSafeOn(text.length) ? find() : this.runOrStop(text, find);
  }

  private isSafeOn(length: number): boolean {
    if (length > this.longestSafe && length < this.shortestUnsafe) {
      if (this.safety(length)) this.longestSafe = length;
      else this.shortestUnsafe = length;
    }
    return length <= this.longestSafe;
  }

  private get linearForm(): LinearRegex | null {
    if (this.linear === undefined)
      this.linear = (this.term && LinearRegex.compile(this.term, this.regex.flags)) ?? null;
    return this.linear;
  }

  private execOrStop(text: string): RegExpExecArray | null {
    return this.runOrStop(text, () => this.regex.exec(text));
  }

  private runOrStop<T>(text: string, work: () => T): T {
    // Once stopped, it is not given another second on every line like that one.
    if (text.length < this.stoppedAt) {
      stoppable ??= { script: new Script("work()"), context: createContext({}) };
      stoppable.context.work = work;
      try {
        return stoppable.script.runInContext(stoppable.context, { timeout: STOP_AFTER_MS });
      } catch (error) {
        if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
        this.stoppedAt = text.length;
      }
    }
    throw new HarnessError(
      `the pattern /${readableSource(this.regex)}/ backtracks without end on a line of ${this.stoppedAt} characters, ` +
        "and was stopped. Write it without nested repeats, large counts or backreferences.",
    );
  }
}
