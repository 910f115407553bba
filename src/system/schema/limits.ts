import type { z } from "zod";
import { each, keys, keysOf, shorthand } from "../../base/schema/shapes.js";
import { timeLimit } from "../../base/schema/values.js";
import { LIMITS, type LimitName, type Limits } from "../names.js";

export const DEFAULT_LIMITS: Limits = {
  boot: 60_000,
  start: 30_000,
  stop: 30_000,
  detect: 30_000,
  settle: 30_000,
  audit: 30_000,
  test: 30 * 60_000,
  backend: 10 * 60_000,
};

/** These catch a test that hangs and a backend that stays away. They say nothing of the system's speed. */
const NOT_THE_SYSTEMS: readonly LimitName[] = ["test", "backend"];

/** `default` stands for every limit on the system. */
export const limitsSchema: z.ZodType<Partial<Limits>> = shorthand(
  "default",
  keys(
    "a time limit",
    each(
      { default: "For each limit that is not given, but for `test` and `backend`.", ...LIMITS },
      timeLimit,
    ),
  ).transform((given) =>
    Object.fromEntries(
      keysOf(LIMITS)
        .map((name) => [name, given[name] ?? (NOT_THE_SYSTEMS.includes(name) ? undefined : given.default)])
        .filter(([, ms]) => ms !== undefined),
    ),
  ),
);
