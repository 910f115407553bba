import type { Pattern } from "./pattern.js";
import { describePattern } from "./pattern.js";
import type { LogRecord } from "./record.js";

/** One line that is owed. Any of its patterns will do. */
export interface Expectation {
  readonly patterns: readonly Pattern[];
  /** The signal that it stands for, if any. */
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

  constructor(count: number) {
    this.given = Array.from({ length: count }, () => undefined);
    this.unmet = count;
  }

  get isMet(): boolean {
    return this.unmet === 0;
  }

  get lines(): readonly (LogRecord | undefined)[] {
    return this.given.map((candidate) => candidate?.record);
  }

  offer(record: LogRecord, fits: readonly number[]): void {
    if (!this.isMet && this.place({ record, fits }, new Set())) this.unmet--;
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

  constructor(private readonly count: number) {}

  get isMet(): boolean {
    return this.found.length === this.count;
  }

  get lines(): readonly (LogRecord | undefined)[] {
    return Array.from({ length: this.count }, (_, at) => this.found[at]);
  }

  offer(record: LogRecord, fits: readonly number[]): void {
    if (fits.includes(this.found.length)) this.found.push(record);
  }
}
