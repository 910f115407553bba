// Looks for the plainest sequence that still fails, where a sequence that can fail need not every time.
import type { Sequence } from "./moves.js";
import { aboutOneNode, withFewerDelays, withFewerSlowNodes, withoutSome } from "./moves.js";
import type { Understudies } from "./understudies.js";

/** A candidate is given up when one that failed as often as the best would have passed so long only by this chance. */
const CHANCE_TO_MISS = 0.02;
const MOST_PATIENCE = 40;
/** The best one's rate is taken from so many failures, or else so many tries. */
const [RATE_FAILURES, RATE_TRIES] = [4, 15];
/** The failure does not come again if all that led up to it passes so many times. */
const MOST_IN_VAIN = 15;
/** A boot costs about as much as so many tests. */
const BOOT_COST = 1.5;

export interface Attempt {
  /** After how many of its tests the failure came, if it did. */
  readonly failedAfter?: number;
  /** How many nodes had to be started or stopped for its tests to apply. */
  readonly prepared: number;
}

export interface Rate {
  failed: number;
  tried: number;
}

export interface Lab {
  /** Plays a sequence on a new cluster. It rejects once the search is to end. */
  attempt(sequence: Sequence): Promise<Attempt>;
  onBetter(sequence: Sequence): void;
}

function keyOf(steps: Sequence): string {
  return JSON.stringify([
    steps[0]?.boot.speeds,
    steps.map(({ test, draws, leader }) => [test, draws, leader]),
  ]);
}

function isWithin(part: Sequence, whole: Sequence): boolean {
  return whole.reduce((at, step) => at + Number(part[at] === step), 0) === part.length;
}

function least<T>(items: readonly T[], measure: (item: T) => number): T | undefined {
  const measures = items.map(measure);
  return items[measures.indexOf(measures.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY))];
}

/** The passes in a row that rule a candidate out. The first failure is not counted, as it was selected for. */
export function patienceAt({ failed, tried }: Rate): number {
  const rate = (failed - 0.5) / (tried + 0.5);
  return Math.min(MOST_PATIENCE, Math.ceil(Math.log(CHANCE_TO_MISS) / Math.log(1 - rate)));
}

export class Search {
  /** Nothing, until the failure has come again. */
  best: Sequence | undefined;
  private prepared = 0;
  private readonly rates = new Map<string, Rate & { isRefused?: boolean }>();
  private readonly passed: Sequence[] = [];

  constructor(
    private readonly lab: Lab,
    private readonly understudies: Understudies,
  ) {}

  rateOf(sequence: Sequence): Rate & { isRefused?: boolean } {
    const key = keyOf(sequence);
    const rate = this.rates.get(key) ?? { failed: 0, tried: 0 };
    this.rates.set(key, rate);
    return rate;
  }

  /** Tries the last few tests, and ever more: always those most likely to fail for what they cost. */
  async reproduce(leadUp: Sequence): Promise<void> {
    const tails: Sequence[] = [];
    for (let length = 1; length < leadUp.length; length = Math.ceil(length * 1.5))
      tails.push(leadUp.slice(-length));
    const costOf = (tail: Sequence): number => (1 + this.rateOf(tail).tried) ** 2 * (tail.length + BOOT_COST);
    while (!this.best && this.rateOf(leadUp).tried < MOST_IN_VAIN) {
      const hopeful = tails.filter((tail) => this.rateOf(tail).tried < MOST_PATIENCE);
      const tail = least([...hopeful, leadUp], costOf) ?? leadUp;
      const attempt = await this.play(tail);
      if (attempt.failedAfter !== undefined) this.accept(tail, attempt);
    }
  }

  async reduce(): Promise<void> {
    const { understudies } = this;
    const shorter = (best: Sequence): Sequence[] =>
      [...aboutOneNode(best), ...withoutSome(best), ...understudies.merging(best)].filter(
        ({ length }) => length < best.length,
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

  /** Each gets one try before any gets more, and a part of a sequence that has passed is no likelier to fail. */
  private async nextOf(candidates: readonly Sequence[], best: Sequence): Promise<Sequence | undefined> {
    const passes = (candidate: Sequence): number =>
      this.rateOf(candidate).tried - this.rateOf(candidate).failed;
    const doubt = (candidate: Sequence): number =>
      passes(candidate) +
      this.passed.filter((other) => other.length > candidate.length && isWithin(candidate, other)).length / 2;
    const open = candidates.filter((candidate) => !this.rateOf(candidate).isRefused);
    const next = least(open, doubt);
    if (!next || passes(next) === 0) return next;
    const rate = this.rateOf(best);
    // A long sequence is dear to measure, and sure to get shorter.
    const isDue = (): boolean =>
      rate.failed < RATE_FAILURES && rate.tried < RATE_TRIES && open.every((one) => passes(one) > 0);
    while (isDue()) await this.play(best);
    return least(
      open.filter((candidate) => passes(candidate) < patienceAt(rate)),
      doubt,
    );
  }

  private async play(sequence: Sequence): Promise<Attempt> {
    const [attempt, rate] = [await this.lab.attempt(sequence), this.rateOf(sequence)];
    rate.tried++;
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
