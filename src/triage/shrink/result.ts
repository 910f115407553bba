// `shrunk/N/result.json`. What a release has stored must stay readable.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { messageOf, UsageError } from "../../base/errors.js";
import type { RunFolder } from "../../journal/run-folder.js";

export const RESULT_FORMAT = 1;
export const RESULT_FILE = "result.json";

const schema = z.object({
  format: z.number().max(RESULT_FORMAT, "it needs a later release of Fuzzy Monkey"),
  signature: z.string(),
  /** How many tests led up to the failure in the run. */
  outOf: z.number(),
  sequence: z.array(z.string()),
  slow: z.record(z.string(), z.number()),
  failed: z.number(),
  tried: z.number(),
  /** Whether nothing was left to try. */
  isFinished: z.boolean(),
  /** The arguments that loop the sequence until it fails. */
  args: z.array(z.string()),
  /** The written test: its file within the run's folder, and the arguments that run it. */
  test: z.object({ file: z.string(), args: z.array(z.string()) }).optional(),
});

export type Shrunk = z.output<typeof schema>;

export function readShrunk({ shrunk }: RunFolder): Shrunk[] {
  const files = (existsSync(shrunk) ? readdirSync(shrunk) : []).map((name) =>
    join(shrunk, name, RESULT_FILE),
  );
  return files.filter(existsSync).map((file) => {
    try {
      return schema.parse(JSON.parse(readFileSync(file, "utf8").trim()));
    } catch (error) {
      const [issue] = error instanceof z.ZodError ? error.issues : [];
      throw new UsageError(
        `cannot read ${file}: ${issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error)}`,
      );
    }
  });
}
