// One validation: a strategy explores one snapshot, for a limited time.
import seedrandom from "seedrandom";
import { unlessAborted } from "../../base/deadline.js";
import { formatDuration } from "../../base/duration.js";
import { HarnessError, messageOf } from "../../base/errors.js";
import { describePath, type FieldFinding } from "./finding.js";
import type { Strategy } from "./search/decision.js";
import { Exploration, type ExplorationListener } from "./search/exploration.js";
import { type Rules, Walker } from "./search/walker.js";
import type { Settings } from "./settings.js";
import type { Taken, Way } from "./snapshots/snapshot.js";

export interface Validation extends Pick<Rules, "pace" | "isOhDarn"> {
  readonly settings: Settings;
  readonly strategy: Strategy;
  readonly nice: number;
  /** From 1. With the seed, it decides what is random. */
  readonly number: number;
  /** Ends it early. */
  readonly signal?: AbortSignal;
  onFinding(finding: FieldFinding): void;
}

export interface Result {
  /** Those that came to an end or to a finding. */
  paths: number;
  cuts: number;
  /** The first path that was cut, and why. */
  firstCut?: string;
  /** Its time was up before the strategy was done. */
  isUnfinished: boolean;
  /** Why it could not be done, or has shown nothing. */
  trouble?: string;
}

export async function validate(way: Way, taken: Taken, validation: Validation): Promise<Result> {
  const { settings, strategy, nice } = validation;
  const over = new AbortController();
  const { signal } = over;
  const stop = (): void => over.abort(new Error("the validation is over"));
  const timer = setTimeout(stop, settings.maxTimeMs);
  validation.signal?.addEventListener("abort", stop, { signal });
  if (validation.signal?.aborted) stop();
  const result: Result = { paths: 0, cuts: 0, isUnfinished: false };
  let findings = 0;
  const listener: ExplorationListener = {
    ended(at, choices) {
      result[at.kind === "cut" ? "cuts" : "paths"]++;
      const values = choices.map(({ value }) => value);
      if (at.kind === "cut") result.firstCut ??= `at ${describePath(taken.name, values)}: ${at.message}`;
    },
    found(finding) {
      findings++;
      validation.onFinding({ snapshot: taken.name, ...finding });
    },
  };
  const snapshot = way.open(taken, signal);
  const release = snapshot.then(
    (held) => () => held.close(),
    () => undefined,
  );
  const exploration = new Exploration(async () => {
    await validation.pace.rest(signal);
    signal.throwIfAborted();
    return new Walker(await (await snapshot).copy({ ...settings, nice }, signal), { ...validation, signal });
  }, listener);
  try {
    const context = { snapshot: taken.name, random: seedrandom(`${settings.seed} ${validation.number}`) };
    await unlessAborted(Promise.resolve(strategy(await exploration.start(), context)), signal);
  } catch (error) {
    if (signal.aborted) result.isUnfinished = true;
    else
      result.trouble = `${error instanceof HarnessError ? "" : "the strategy failed: "}${messageOf(error)}`;
  } finally {
    clearTimeout(timer);
    stop();
    await exploration.close();
    await (await release)?.();
  }
  if (result.paths + findings > 0 || validation.signal?.aborted) return result;
  const why = result.isUnfinished ? `in ${formatDuration(settings.maxTimeMs)}` : "under this strategy";
  return {
    ...result,
    trouble: result.trouble ?? `no path came to its end ${result.firstCut ? `(${result.firstCut})` : why}`,
  };
}
