// A shard is every so-manyth test of a run, on a cluster of its own. Its tests keep their numbers in the whole.
import { z } from "zod";

export interface Shard {
  /** From 1. It is also the number of the shard's first test. */
  readonly index: number;
  readonly count: number;
}

const MOST_SHARDS = 100_000;
export const WHOLE: Shard = { index: 1, count: 1 };

/** Without one, the whole run. */
export function shardOf(text: string | undefined): Shard {
  const [index = 1, count = 1] = text?.split("/").map(Number) ?? [];
  return { index, count };
}

export function shardText({ index, count }: Shard): string {
  return `${index}/${count}`;
}

export const shardName: z.ZodType<string> = z
  .string()
  .refine((text) => {
    const { index, count } = shardOf(text);
    return /^\s*\d+\s*\/\s*\d+\s*$/.test(text) && index >= 1 && index <= count && count <= MOST_SHARDS;
  }, `must be I/N, such as 2/4, with I from 1 to N and N at most ${MOST_SHARDS}.`)
  .transform((text) => shardText(shardOf(text)));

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
