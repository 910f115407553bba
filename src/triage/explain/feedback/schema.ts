// Reads builds and reports, from a folder or from the network.
import { z } from "zod";
import { BUILD_ID_BYTES } from "./build-id.js";
import type { Build, Counts, Kind, Report } from "./sites.js";
import { FEEDBACK_FORMAT, KINDS, MOST_COUNTERS, sizeOf } from "./sites.js";

export const BUILD_ID = new RegExp(`^[0-9a-f]{${2 * BUILD_ID_BYTES}}$`);
export const MOST_BYTES = { report: 16e6, build: 64e6 } as const;

/** What is wrong with a build or a report, in words that follow its name and a colon. */
export class Damage extends Error {}

/** By hand, since zod would take most of the time of a ranking. */
function isCounted(list: unknown): boolean {
  if (!Array.isArray(list) || list.length % 2 > 0) return false;
  for (let at = 0, last = -1; at < list.length; last = list[at], at += 2) {
    const [counter, count] = [list[at], list[at + 1]];
    if (!Number.isSafeInteger(counter) || counter <= last || !Number.isSafeInteger(count) || count < 1)
      return false;
  }
  return true;
}

const format = z.literal(FEEDBACK_FORMAT, `must be ${FEEDBACK_FORMAT}, the only one that this version reads`);

const reportSchema = z.strictObject({
  format,
  outcome: z.enum(["pass", "fail"]),
  status: z.int().optional(),
  sample: z.int().min(1),
  counts: z.record(
    z.string().regex(BUILD_ID),
    z.custom<Counts[string]>(isCounted, "must be rising counters, each followed by a count above 0"),
  ),
});

const buildSchema = z
  .strictObject({
    format,
    sources: z.array(z.strictObject({ file: z.string(), lines: z.record(z.string(), z.string()) })),
    sites: z.array(
      z.strictObject({
        kind: z.enum(Object.keys(KINDS) as Kind[]),
        source: z.int().min(0),
        line: z.int().min(1),
        text: z.string(),
        against: z.array(z.string()).min(1).optional(),
        isCheck: z.boolean().optional(),
      }),
    ),
  })
  .refine(
    ({ sources, sites }) => sites.every(({ source }) => source < sources.length),
    "a site has no source",
  )
  .refine((build) => sizeOf(build) <= MOST_COUNTERS, `it has over ${MOST_COUNTERS} counters`);

function parse<T>(text: string, schema: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = JSON.parse(text.trim());
  } catch {
    throw new Damage("it is not JSON");
  }
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [{ path = [], message = "" } = {}] = error.issues;
  throw new Damage(`${path.length > 0 ? `${path.join(".")}: ` : ""}${message}`.slice(0, 300));
}

export function parseReport(text: string): Report {
  return parse(text, reportSchema);
}

export function parseBuild(text: string): Build {
  return parse(text, buildSchema);
}

export function checkFit(id: string, counted: Counts[string], size: number): void {
  const last = counted.at(-2) ?? -1;
  if (last >= size)
    throw new Damage(`it has a counter ${last}, but its build ${id} has only ${size} counters`);
}
