import { resolve } from "node:path";
import { z } from "zod";
import type { BackendName } from "../../backends/backend.js";
import { hostList } from "../../backends/ssh/schema.js";
import { UsageError } from "../../base/errors.js";
import {
  flag,
  keys,
  listOf,
  oneOf,
  size,
  text,
  timeLimit,
  wholeNumber,
  words,
} from "../../base/schema/parts.js";
import { plainMessage } from "../../base/schema/source.js";
import { shardOf, shardText } from "../../journal/shard.js";
import type { Speeds, System } from "../../system/model.js";
import { nodeCount } from "../../system/schema/role.js";
import { backendName, speedsName } from "../../system/schema/system.js";
import { storableSettings } from "../../system/settings.js";
import type { Duration, Size } from "../../system/spec.js";

/** The options of `fuzzy-monkey run`, one for each flag. */
export interface RunOptions {
  /** A shipped system's name, a description's file, or its folder. By default, the present folder. */
  readonly system?: string;
  readonly iterations?: number;
  readonly duration?: Duration;
  readonly once?: boolean;
  readonly sequence?: readonly string[];
  readonly untilFail?: boolean;
  readonly seed?: string;
  /** How many clusters share the tests, at the same time. */
  readonly jobs?: number;
  /** As `2/4`: only that part of the tests. */
  readonly shard?: string;
  readonly nodes?: number;
  readonly backend?: BackendName;
  readonly hosts?: readonly string[];
  readonly only?: readonly string[];
  readonly skip?: readonly string[];
  readonly include?: readonly string[];
  /** Files of tests that join the bank. */
  readonly test?: readonly string[];
  readonly strategy?: "uniform" | "guided";
  /** Shrink each distinct failure at the end, for up to `shrinkBudget` each. */
  readonly shrink?: boolean;
  readonly shrinkBudget?: Duration;
  readonly speeds?: Speeds;
  readonly set?: Readonly<Record<string, string>>;
  readonly out?: string;
  readonly keep?: boolean;
  readonly capture?: boolean;
  readonly instrument?: boolean;
  /** Adds an audit that validates each node, unless the system has one. */
  readonly field?: boolean;
  /** The folder of a run to carry on. */
  readonly resume?: string;
  readonly logBudget?: Size;
  /** Lines for `sh`. */
  readonly onFailure?: string;
  readonly onEnd?: string;
}

const MAX_ITERATIONS = 1_000_000_000;
export const LEAST_LOG_BUDGET_BYTES = 1e6;
export const jobCount: z.ZodType<number> = wholeNumber(1, 256);

const MOST_SHARDS = 100_000;
const shardName: z.ZodType<string> = z
  .string()
  .refine((text) => {
    const { index, count } = shardOf(text);
    return /^\s*\d+\s*\/\s*\d+\s*$/.test(text) && index >= 1 && index <= count && count <= MOST_SHARDS;
  }, `must be I/N, such as 2/4, with I from 1 to N and N at most ${MOST_SHARDS}.`)
  .transform((text) => shardText(shardOf(text)));

const schema = keys("an option", {
  system: words.optional(),
  iterations: wholeNumber(1, MAX_ITERATIONS).optional(),
  duration: timeLimit.optional(),
  once: flag.default(false),
  sequence: z.array(words).min(1, "must name at least one test.").optional(),
  untilFail: flag.default(false),
  seed: words.optional(),
  jobs: jobCount.default(1),
  shard: shardName.optional(),
  nodes: nodeCount.optional(),
  backend: backendName.optional(),
  hosts: hostList.optional(),
  only: listOf(words).default([]),
  skip: listOf(words).default([]),
  include: listOf(words).default([]),
  test: listOf(words.transform((file) => resolve(file))).default([]),
  strategy: oneOf("a strategy", ["uniform", "guided"]).optional(),
  shrink: flag.default(false),
  shrinkBudget: timeLimit.optional(),
  speeds: speedsName.optional(),
  set: z.record(z.string(), text).default({}),
  out: words.optional(),
  keep: flag.default(false),
  capture: flag.default(false),
  instrument: flag.default(false),
  field: flag.default(false),
  resume: words.optional(),
  logBudget: size.refine((bytes) => bytes >= LEAST_LOG_BUDGET_BYTES, "must be at least 1MB.").default(1e9),
  onFailure: words.optional(),
  onEnd: words.optional(),
});

export type Options = z.output<typeof schema>;

const CONFLICTS = [
  ["once", "sequence"],
  ["once", "iterations"],
  ["once", "duration"],
  ["once", "strategy"],
  ["sequence", "strategy"],
  ["sequence", "only"],
  ["sequence", "skip"],
  ["capture", "instrument"],
] as const;

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function parseOptions(given: unknown): Options {
  const { data, error } = schema.safeParse(given, { error: plainMessage });
  if (!data) {
    const lines = error.issues.map((issue) =>
      issue.code === "unrecognized_keys"
        ? `${issue.keys[0]} ${issue.message}`
        : `${flagOf(String(issue.path[0]))} ${issue.message}`,
    );
    throw new UsageError(lines.join("\n"));
  }
  const isGiven = (key: keyof Options): boolean => [data[key] ?? false].flat().some(Boolean);
  const conflict = CONFLICTS.find((pair) => pair.every(isGiven));
  if (conflict) throw new UsageError(`--${conflict[0]} and --${conflict[1]} cannot be used together.`);
  return data;
}

/** The arguments that make the same draws again. They leave out the limit, the folder, and values that may be secret. */
export function repeatArguments(
  {
    system,
    once,
    sequence,
    seed,
    jobs,
    shard,
    nodes,
    backend,
    hosts,
    only,
    skip,
    include,
    test,
    strategy,
    speeds,
    field,
    set,
  }: Options,
  loaded: Pick<System, "withheld">,
): string[] {
  const flagged = (name: string, values: readonly (string | number | undefined)[]): string[] =>
    values.flatMap((value) => {
      if (value === undefined) return [];
      return String(value).startsWith("-") ? `--${name}=${value}` : [`--${name}`, String(value)];
    });
  return [
    "run",
    ...(system === undefined ? [] : [system]),
    ...flagged("backend", [backend]),
    ...flagged("hosts", [hosts?.join()]),
    ...flagged("nodes", [nodes]),
    ...flagged(
      "set",
      Object.entries(storableSettings(set, loaded)).map((pair) => pair.join("=")),
    ),
    ...flagged("only", only),
    ...flagged("skip", skip),
    ...flagged("include", include),
    ...flagged("test", test),
    ...flagged("strategy", [strategy]),
    ...flagged("speeds", [speeds]),
    ...flagged("sequence", [sequence?.join()]),
    ...(field ? ["--field"] : []),
    ...(once ? ["--once"] : []),
    ...flagged("jobs", jobs > 1 ? [jobs] : []),
    ...flagged("shard", [shard]),
    ...flagged("seed", [seed]),
  ];
}
