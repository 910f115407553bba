import { describePattern, type Pattern } from "../pattern.js";
import type { LogRecord } from "../record.js";

/** One line that is owed. Any of its patterns will do. */
export interface Expectation {
  readonly patterns: readonly Pattern[];
  /** The signal that it stands for, if any. Expectations of different signals may share a line. */
  readonly name?: string;
}

export function describeExpectation({ patterns, name }: Expectation): string {
  return (name ? `${name} ` : "") + patterns.map(describePattern).join(", or ");
}

export interface Matching {
  /** `fits` numbers the expectations that the record would do for. */
  offer(record: LogRecord, fits: readonly number[]): void;
  readonly isMet: boolean;
  /** The line given to each expectation so far, in the order of the expectations. */
  readonly lines: readonly (LogRecord | undefined)[];
}

interface Candidate {
  readonly record: LogRecord;
  readonly fits: readonly number[];
}

/**
 * Gives each expectation a line of its own: a maximum bipartite matching, grown by one augmenting path
 * a line. A line that cannot enlarge the matching when it arrives never can, so it is not kept.
 */
export class AnyOrder implements Matching {
  private readonly given: (Candidate | undefined)[];
  private unmet: number;

  /** `names` has the signal of each expectation. */
  constructor(private readonly names: readonly (string | undefined)[]) {
    this.given = names.map(() => undefined);
    this.unmet = names.length;
  }

  get isMet(): boolean {
    return this.unmet === 0;
  }

  get lines(): readonly (LogRecord | undefined)[] {
    return this.given.map((candidate) => candidate?.record);
  }

  offer(record: LogRecord, fits: readonly number[]): void {
    for (const name of new Set(fits.map((at) => this.names[at]))) {
      const own = fits.filter((at) => this.names[at] === name);
      if (!this.isMet && this.place({ record, fits: own }, new Set())) this.unmet--;
    }
  }

  private place(candidate: Candidate, tried: Set<number>): boolean {
    const slot =
      candidate.fits.find((at) => !this.given[at]) ??
      candidate.fits.find((at) => {
        const holder = this.given[at];
        return holder && !tried.has(at) && this.place(holder, tried.add(at));
      });
    if (slot !== undefined) this.given[slot] = candidate;
    return slot !== undefined;
  }
}

/** Met once the expectations occur as a subsequence. Taking the earliest line for each never loses one. */
export class StrictOrder implements Matching {
  private readonly found: LogRecord[] = [];

  constructor(private readonly names: readonly (string | undefined)[]) {}

  get isMet(): boolean {
    return this.found.length === this.names.length;
  }

  get lines(): readonly (LogRecord | undefined)[] {
    return this.names.map((_, at) => this.found[at]);
  }

  offer(record: LogRecord, fits: readonly number[]): void {
    const served = new Set<string | undefined>();
    for (let at = this.found.length; fits.includes(at) && !served.has(this.names[at]); at++) {
      served.add(this.names[at]);
      this.found.push(record);
    }
  }
}
