// Settings as people write them: as flags, and in an audit.
import type { z } from "zod";
import { complain, duration, size, text, timeLimit, words } from "../../base/schema/parts.js";
import type { Settings } from "./settings.js";

const LEAST_MEMORY_BYTES = 16e6;
const MOST_MEMORY_BYTES = 1e12;

const percentage: z.ZodType<number> = text.transform((value, context) => {
  const number = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(value.trim())?.[1]);
  return number >= 1 && number <= 100
    ? number / 100
    : complain(context, `must be from 1% to 100%, not "${value}".`);
});

/** Each flag's setting, and how it is read. */
export const SETTING_FLAGS = {
  cpu: ["cpu", percentage],
  memory: [
    "memoryBytes",
    size.refine(
      (bytes) => bytes >= LEAST_MEMORY_BYTES && bytes <= MOST_MEMORY_BYTES,
      "must be from 16MB to 1TB.",
    ),
  ],
  busy: ["busy", percentage],
  interval: ["intervalMs", duration],
  "max-time": ["maxTimeMs", timeLimit],
  "max-step": ["maxStepMs", timeLimit],
  strategy: ["strategy", words],
  seed: ["seed", words],
} as const satisfies Record<string, readonly [keyof Settings, z.ZodType]>;
