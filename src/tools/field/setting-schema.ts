// Settings as people write them: as flags, and in an audit.

import type { z } from "zod";
import { complain } from "../../base/schema/shapes.js";
import { duration, size, text, timeLimit, words } from "../../base/schema/values.js";
import type { Settings } from "./settings.js";

const percentage: z.ZodType<number> = text.transform((value, context) => {
  const number = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(value.trim())?.[1]);
  return number >= 1 && number <= 100
    ? number / 100
    : complain(context, `must be from 1% to 100%, not "${value}".`);
});

const memory = size.refine((bytes) => bytes >= 16e6 && bytes <= 1e12, "must be from 16MB to 1TB.");

/** Each flag's setting, and how it is read. */
export const SETTING_FLAGS = {
  cpu: ["cpu", percentage.describe("the share of one processor that validation may use; by default 5%")],
  memory: ["memoryBytes", memory.describe("the memory that a copy may take for itself; by default 256MB")],
  busy: [
    "busy",
    percentage.describe(
      "back off while others use more of the machine's processors than this; by default 90%",
    ),
  ],
  interval: ["intervalMs", duration.describe("the least time between snapshots; by default 10s")],
  "max-time": ["maxTimeMs", timeLimit.describe("the longest validation; by default 1m")],
  "max-step": [
    "maxStepMs",
    timeLimit.describe("the longest time from one choice to the next; by default 2s"),
  ],
  strategy: [
    "strategy",
    words.describe("depth-first, breadth-first, random, or a file with one of your own"),
  ],
  seed: ["seed", words.describe("the seed of a strategy's random choices")],
} as const satisfies Record<string, readonly [keyof Settings, z.ZodType]>;
