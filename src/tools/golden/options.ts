import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { flag, keys, listOf, wholeNumber, words } from "../../base/schema/parts.js";
import { parseSource, sourceOf } from "../../base/schema/source.js";
import type { Suite } from "./model.js";

const MAX_JOBS = 64;
/** A session mostly waits, so there can be more of them than processors. */
const DEFAULT_JOBS = Math.min(16, 4 * availableParallelism());

export interface GoldenOptions {
  /** Only the sessions that these names or globs stand for. */
  readonly only?: string | readonly string[];
  /** How many sessions run side by side. */
  readonly jobs?: number;
  /** Run only the reference, and save its transcripts. */
  readonly record?: boolean;
  /** Hold the candidate to the saved transcripts, and do not run the reference. */
  readonly recorded?: boolean;
  /** The file for those transcripts. */
  readonly recording?: string;
  /** A file to write the results to, as JUnit XML. */
  readonly junit?: string;
  /** Aborting it interrupts the run. */
  readonly signal?: AbortSignal;
}

const optionsSchema = keys("an option", {
  only: listOf(words).default([]),
  jobs: wholeNumber(1, MAX_JOBS).default(DEFAULT_JOBS),
  record: flag.default(false),
  recorded: flag.default(false),
  recording: words.optional(),
  junit: words.optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

export type Options = z.output<typeof optionsSchema>;

export function parseOptions(given: unknown): Options {
  const options = parseSource(sourceOf("golden", given), optionsSchema);
  if (options.record && options.recorded) throw new UsageError("record and recorded do not go together.");
  return options;
}

export function withRecording(suite: Suite, { recording }: Options): Suite {
  return recording ? { ...suite, recording: resolve(recording) } : suite;
}
