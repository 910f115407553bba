import type { z } from "zod";
import type { Limits } from "./model.js";
import { LIMIT_NAMES } from "./model.js";
import { each, keys, shorthand, timeLimit } from "./schema-parts.js";

export const DEFAULT_LIMITS: Limits = {
  boot: 60_000,
  start: 30_000,
  stop: 30_000,
  detect: 30_000,
  settle: 30_000,
  audit: 30_000,
  test: 30 * 60_000,
};

/** `default` stands for every limit but that on a whole test, which is there to catch a test that hangs. */
export const limitsSchema: z.ZodType<Partial<Limits>> = shorthand(
  "default",
  keys("a time limit", each(["default", ...LIMIT_NAMES], timeLimit)).transform((given) =>
    Object.fromEntries(
      LIMIT_NAMES.map((name) => [name, given[name] ?? (name === "test" ? undefined : given.default)]).filter(
        ([, ms]) => ms !== undefined,
      ),
    ),
  ),
);
