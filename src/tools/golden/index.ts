// The entry `fuzzy-monkey/golden`. All that is exported here is promised for good, so export little.
import type { GoldenOptions, GoldenSpec } from "../../../generated/golden.js";
import { checkSuite } from "./check.js";
import { loadSuite } from "./file/load.js";
import { parseOptions, withRecording } from "./options.js";
import type { GoldenResult } from "./result.js";
import { sessionLines, summaryLines } from "./wording.js";

export type { GoldenOptions, GoldenResult, GoldenSpec };

/**
 * Does what `fuzzy-monkey golden` does with a file, or with an object of the same form, and prints nothing.
 * It resolves whatever the verdict, and rejects for bad options or a bad description.
 */
export async function golden(
  sessions: string | GoldenSpec,
  options: GoldenOptions = {},
): Promise<GoldenResult> {
  const parsed = parseOptions(options);
  return checkSuite(withRecording(loadSuite(sessions), parsed), parsed);
}

/** Like `golden`, but rejects unless every session passed. The error's message has the diffs, and its `result` all else. */
export async function assertGolden(
  sessions: string | GoldenSpec,
  options: GoldenOptions = {},
): Promise<GoldenResult> {
  const result = await golden(sessions, options);
  if (result.verdict === "pass") return result;
  const bad = result.sessions.filter(({ verdict }) => verdict !== "pass");
  const message = [...summaryLines(result).reverse(), ...bad.flatMap(sessionLines)].join("\n");
  throw Object.assign(new Error(message), { name: "GoldenError", result });
}
