// A shard is every so-manyth test of a run, on a cluster of its own. Its tests keep their numbers in the whole.

export interface Shard {
  /** From 1. It is also the number of the shard's first test. */
  readonly index: number;
  readonly count: number;
}

export const WHOLE: Shard = { index: 1, count: 1 };

/** Without one, the whole run. */
export function shardOf(text: string | undefined): Shard {
  const [index = 1, count = 1] = text?.split("/").map(Number) ?? [];
  return { index, count };
}

export function shardText({ index, count }: Shard): string {
  return `${index}/${count}`;
}

/** How many of a run's first tests are this shard's. */
export function shareOf({ index, count }: Shard, tests: number): number {
  return Math.max(0, Math.ceil((tests - index + 1) / count));
}

/** The number of the shard's first, second or later test. Place 0, which is before any, stays 0. */
export function numberOf({ index, count }: Shard, place: number): number {
  return place === 0 ? 0 : index + (place - 1) * count;
}

/** Shards that together have the tests of this one. */
export function split(shard: Shard, parts: number): Shard[] {
  return Array.from({ length: parts }, (_, at) => ({
    index: numberOf(shard, at + 1),
    count: shard.count * parts,
  }));
}
