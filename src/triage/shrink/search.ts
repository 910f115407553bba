// Looks for the plainest sequence that still fails, where a sequence that can fail need not every time.
import type { Step } from "../script.js";
import type { Sequence } from "./moves.js";
import { aboutOneNode, inPairs, withFewerDelays, withFewerSlowNodes, withoutSome } from "./moves.js";
import type { Understudies } from "./understudies.js";

/** A candidate is given up when one that failed as often as the best would have passed so long only by this chance. */
const CHANCE_TO_MISS = 0.02;
const [LEAST_PATIENCE, MOST_PATIENCE] = [3, 40];
/** In a longer sequence, it is quicker to take tests out than to merge them. */
const MOST_MERGED = 6;
/** The best one's rate is taken from so many failures, or else so many tries. */
const [RATE_FAILURES, RATE_TRIES] = [4, 15];
/** The failure does not come again if all that led up to it passes so many times. */
const MOST_IN_VAIN = 15;
/** How much less likely a sequence is to fail without the test in which the failure came. */
const LONG_SHOT = 4;
const REMEMBERED_PASSES = 30;
/** A boot costs about as much as so many tests. */
const BOOT_COST = 1.5;

export interface Attempt {
  /** After how many of its tests the failure came, if it did. */
  readonly failedAfter?: number;
  /** How many nodes had to be started or stopped for its tests to apply. */
  readonly prepared: number;
  /** The harness cannot play it. */
  readonly isSpoilt?: boolean;
}

export interface Rate {
  failed: number;
  tried: number;
}

interface Results extends Rate {
  /** It cannot be played, or needs a preparation that does what was to be left out. */
  isRefused?: boolean;
}

export interface Lab {
  /** Plays a sequence on a new cluster. It rejects once the search is to end. */
  attempt(sequence: Sequence): Promise<Attempt>;
  onBetter(sequence: Sequence): void;
}

function isWithin(part: Sequence, whole: Sequence): boolean {
  return whole.reduce((at, step) => at + Number(part[at] === step), 0) === part.length;
}

function least<T>(items: readonly T[], measure: (item: T) => number): T | undefined {
  const measures = items.map(measure);
  return items[measures.indexOf(measures.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY))];
}

/** The passes in a row that rule a candidate out. The first failure is not counted, as it was selected for. */
function patienceAt({ failed, tried }: Rate): number {
  const rate = (failed - 0.5) / (tried + 0.5);
  return Math.min(MOST_PATIENCE, Math.ceil(Math.log(CHANCE_TO_MISS) / Math.log(1 - rate)));
}

export class Search {
  /** Nothing, until the failure has come again. */
  best: Sequence | undefined;
  private prepared = 0;
  private readonly rates = new Map<string, Results>();
  private readonly keys = new WeakMap<Step, string>();
  private readonly numbers = new Map<string, string>();
  private readonly passed: Sequence[] = [];

  constructor(
    private readonly lab: Lab,
    private readonly understudies: Understudies,
  ) {}

  rateOf(sequence: Sequence): Results {
    const key = sequence.map((step) => this.keyOf(step)).join();
    const rate = this.rates.get(key) ?? { failed: 0, tried: 0 };
    this.rates.set(key, rate);
    return rate;
  }

  /** Tries the last few tests, and ever more: always those most likely to fail for what they cost. */
  async reproduce(leadUp: Sequence): Promise<void> {
    const tails: Sequence[] = [];
    const unbound = this.understudies.unbound(leadUp);
    for (let length = 1; length < leadUp.length; length = Math.ceil(length * 1.5))
      tails.push(unbound.slice(-length), leadUp.slice(-length));
    tails.push(unbound);
    const costOf = (tail: Sequence): number => (1 + this.rateOf(tail).tried) ** 2 * (tail.length + BOOT_COST);
    while (!this.best && this.rateOf(leadUp).tried < MOST_IN_VAIN) {
      const hopeful = tails.filter(
        (tail) => this.rateOf(tail).tried < MOST_PATIENCE && !this.rateOf(tail).isRefused,
      );
      const tail = least([...hopeful, leadUp], costOf) ?? leadUp;
      const attempt = await this.play(tail);
      if (attempt.failedAfter !== undefined) this.accept(tail, attempt);
    }
  }

  async reduce(): Promise<void> {
    const { understudies } = this;
    const shorter = (best: Sequence): Sequence[] =>
      [
        ...aboutOneNode(best),
        ...inPairs(best),
        ...withoutSome(best),
        ...(best.length > MOST_MERGED ? [] : understudies.merging(best)),
      ].filter(({ length }) => length < best.length);
    await this.improve(
      (best) => [understudies.unbound(best)].filter((steps) => !isWithin(steps, best)),
      false,
    );
    do await this.improve(shorter, false);
    while (await this.improve((best) => understudies.simplifying(best), true));
    await this.improve(withFewerSlowNodes, true);
    await this.improve(withFewerDelays, true);
  }

  /** A change that is `cosmetic` must not cost much: it has to fail twice, and hide no work in a preparation. */
  private async improve(
    candidatesFor: (best: Sequence) => Sequence[],
    isCosmetic: boolean,
  ): Promise<boolean> {
    const before = this.best;
    for (let best = before; best; best = this.best) {
      const candidate = await this.nextOf(candidatesFor(best), best);
      if (!candidate) break;
      const [attempt, rate] = [await this.play(candidate), this.rateOf(candidate)];
      if (isCosmetic && attempt.prepared > this.prepared) rate.isRefused = true;
      else if (attempt.failedAfter !== undefined && (!isCosmetic || rate.failed > 1))
        this.accept(candidate, attempt);
    }
    return this.best !== before;
  }

  /** The one that is likeliest to fail for what it costs. A part of a sequence that has passed is less likely to. */
  private async nextOf(candidates: readonly Sequence[], best: Sequence): Promise<Sequence | undefined> {
    const open = candidates.flatMap((candidate) => {
      const { tried, failed, isRefused } = this.rateOf(candidate);
      const wider = this.passed
        .slice(-REMEMBERED_PASSES)
        .filter((other) => other.length > candidate.length && isWithin(candidate, other));
      const [passes, lacksEnd] = [tried - failed, isWithin(candidate, best.slice(0, -1))];
      const cost =
        (1 + passes + wider.length / 4) * (candidate.length + BOOT_COST) * (lacksEnd ? LONG_SHOT : 1);
      return isRefused ? [] : { candidate, passes, cost };
    });
    const rate = this.rateOf(best);
    // A long sequence is dear to measure, and likely to get shorter, so that waits until a candidate might be given up.
    if (
      (least(open, ({ cost }) => cost)?.passes ?? 0) >= LEAST_PATIENCE &&
      open.every(({ passes }) => passes > 0)
    )
      while (rate.failed < RATE_FAILURES && rate.tried < RATE_TRIES && !rate.isRefused) await this.play(best);
    return least(
      open.filter(({ passes }) => passes < patienceAt(rate)),
      ({ cost }) => cost,
    )?.candidate;
  }

  /** Steps that play alike share it. */
  private keyOf(step: Step): string {
    const known = this.keys.get(step);
    if (known) return known;
    const text = JSON.stringify([step.test, step.draws, step.leader, step.boot.speeds]);
    const key = this.numbers.get(text) ?? `${this.numbers.size}`;
    this.numbers.set(text, key);
    this.keys.set(step, key);
    return key;
  }

  private async play(sequence: Sequence): Promise<Attempt> {
    const [attempt, rate] = [await this.lab.attempt(sequence), this.rateOf(sequence)];
    rate.tried++;
    rate.isRefused ||= attempt.isSpoilt;
    if (attempt.failedAfter === undefined) this.passed.push(sequence);
    else rate.failed++;
    return attempt;
  }

  private accept(sequence: Sequence, { failedAfter = 0, prepared }: Attempt): void {
    this.best = sequence.slice(0, Math.max(1, failedAfter));
    if (this.best.length < sequence.length) {
      this.rateOf(this.best).failed++;
      this.rateOf(this.best).tried++;
    }
    this.prepared = prepared;
    this.lab.onBetter(this.best);
  }
}
