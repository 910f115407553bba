// What a run that is resumed takes over from its folder.

import { existsSync } from "node:fs";
import type { RunOptions } from "../../../generated/specs.js";
import { UsageError } from "../../base/errors.js";
import { flagOf } from "../../base/spelling.js";
import { CutOff } from "../../journal/cut-off.js";
import { readJournal } from "../../journal/journal-file.js";
import type { RunFolder } from "../../journal/run-folder.js";
import { hasRoomFor, Tally } from "../../journal/summary.js";
import { WITHHELD } from "../../system/secret-names.js";
import { type Options, parseOptions } from "./options.js";
import type { Plan } from "./plan.js";
import { storedOptions } from "./setup.js";

/** These change no draw, so they can be given anew. */
export const CHANGEABLE: readonly string[] = [
  "resume",
  "iterations",
  "duration",
  "keep",
  "capture",
  "instrument",
  "logBudget",
  "onFailure",
  "onEnd",
  "shrink",
  "shrinkBudget",
];

function isGiven(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : value !== undefined;
}

/** The run's own options, with those that are given now on top, and all that it has counted. */
export async function readPast(
  folder: RunFolder,
  given: RunOptions,
): Promise<{ options: Options; tally: Tally; cutOff: CutOff }> {
  const changes = Object.fromEntries(Object.entries(given).filter(([, value]) => isGiven(value)));
  const before = existsSync(folder.setup) ? storedOptions(folder) : {};
  // A setting may be given only as it was, or where the folder does not hold its value.
  const isResupplied = Object.entries(given.set ?? {}).every(([key, value]) =>
    [WITHHELD, value].includes(before.set?.[key] ?? ""),
  );
  const fixed = Object.keys(changes).find(
    (key) => !CHANGEABLE.includes(key) && !(key === "set" && isResupplied),
  );
  if (fixed) {
    const what = fixed === "system" ? "a system" : flagOf(fixed);
    throw new UsageError(
      `--resume and ${what} cannot be used together: the run keeps what it was started with.`,
    );
  }
  const tally = new Tally();
  const cutOff = new CutOff();
  for await (const event of readJournal(folder.journal)) {
    tally.add(event);
    // Each job answers for what it left unjudged.
    if (event.job === 0) cutOff.add(event);
  }
  if (!tally.start) throw new UsageError(`the run in ${folder.path} never began, so it cannot be resumed.`);
  if (tally.start.mode === "replay")
    throw new UsageError(
      `the run in ${folder.path} is a replay, which cannot be resumed. Replay its record with --from.`,
    );
  if (tally.start.merged)
    throw new UsageError(`${folder.path} was merged from other runs. Resume those, and merge them again.`);
  const { total, iterations, durationMs } = tally.limit;
  const keepsLimit = tally.start.mode !== "once" && !changes.iterations && !changes.duration;
  const stored = {
    ...storedOptions(folder),
    iterations: keepsLimit ? (total ?? iterations) : undefined,
    duration: keepsLimit && durationMs ? `${durationMs}ms` : undefined,
  };
  const options = parseOptions({ ...stored, ...changes, set: { ...before.set, ...given.set } });
  const hook = (["onFailure", "onEnd"] as const).find((key) => options[key] === WITHHELD);
  if (hook)
    throw new UsageError(
      `the run had a command for ${flagOf(hook)}, which its folder does not hold. Supply it again, or write ${flagOf(hook)} true to do without.`,
    );
  return { tally, cutOff, options };
}

/** Brings a new plan up to where the run had got. */
export async function catchUp(
  { limit, tests, scheduler, hear }: Plan,
  tally: Tally,
  folder: RunFolder,
): Promise<void> {
  if (tally.ending === "finished" && !hasRoomFor(limit, tally.iterations, tally.testingMs)) {
    const advice =
      tally.start?.mode === "once" ? "" : " To go on, give a greater --iterations or --duration.";
    throw new UsageError(`the run in ${folder.path} has reached its limit.${advice}`);
  }
  for (const { test: name, role } of tally.retired)
    for (const test of tests.filter((one) => one.name === name)) scheduler.retire(test, role);
  if (hear) for await (const event of readJournal(folder.journal)) hear(event);
}
