import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { keys, oneOrList } from "../../base/schema/shapes.js";
import { parseSource, sourceOf } from "../../base/schema/source.js";
import { flag, wholeNumber, words } from "../../base/schema/values.js";
import { typed } from "../../base/schema/written-form.js";
import type { Suite } from "./model.js";

const MAX_JOBS = 64;
/** A session mostly waits, so there can be more of them than processors. */
const DEFAULT_JOBS = Math.min(16, 4 * availableParallelism());

/** The command line has a flag for each of these. */
export const goldenOptionKeys = {
  only: oneOrList(words).default([]).describe("run only the sessions of this name or glob"),
  jobs: wholeNumber(1, MAX_JOBS)
    .default(DEFAULT_JOBS)
    .describe("how many sessions run side by side; by default four for each processor, at most 16"),
  record: flag.default(false).describe("run only the reference, and save its transcripts"),
  recorded: flag.default(false).describe("compare the candidate with the saved transcripts"),
  recording: words
    .optional()
    .describe("the file for those transcripts; by default NAME.recorded.json beside the golden file"),
  junit: words.optional().describe("a file to write the results to, as JUnit XML"),
};

export const goldenOptionsSchema = keys("an option", {
  ...goldenOptionKeys,
  signal: typed("AbortSignal", z.instanceof(AbortSignal))
    .optional()
    .describe("aborting it interrupts the run"),
});

export type Options = z.output<typeof goldenOptionsSchema>;

export function parseOptions(given: unknown): Options {
  const options = parseSource(sourceOf("golden", given), goldenOptionsSchema);
  if (options.record && options.recorded) throw new UsageError("record and recorded do not go together.");
  return options;
}

export function withRecording(suite: Suite, { recording }: Options): Suite {
  return recording ? { ...suite, recording: resolve(recording) } : suite;
}
