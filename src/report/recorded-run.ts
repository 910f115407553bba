import { UsageError } from "../base/errors.js";
import type {
  ActionEvent,
  ConditionsEvent,
  JournalEvent,
  Judged,
  StateEvent,
  Wait,
} from "../journal/events.js";
import { readJournal } from "../journal/journal-file.js";
import { isRunning } from "../journal/lock.js";
import { nameOf, type Problem } from "../journal/problems.js";
import type { RunFolder } from "../journal/run-folder.js";
import { type Result, resultOf, type Summary, Tally } from "../journal/summary.js";
import { type Explanation, explain } from "../triage/explain/explain.js";
import { readShrunk, type Shrunk } from "../triage/shrink/result.js";
import { readTrials } from "../triage/trials.js";
import type { TimelineTraffic } from "./timeline-data.js";
import { describeDeparture, remarkLines, remarksOf } from "./wording.js";

/** So many occurrences of one problem are kept with all their details. */
const DETAILED = 10;
/** A wait that takes this share of its time limit has come close. */
export const CLOSE_SHARE = 0.5;

/** Milliseconds into the run, leaving out the time that it had no controller. */
interface Placed {
  readonly job: number;
  readonly at: number;
}

/** A test, or a phase such as boot. */
export interface Played extends Placed {
  readonly iteration: number;
  readonly name: string;
  readonly isTest: boolean;
  readonly result: Result;
  readonly targets: readonly string[];
  /** When it began, in milliseconds since the epoch. */
  readonly time: number;
  readonly ms: number;
  readonly recoveryMs: number | undefined;
  /** Why it was skipped, or the first thing that went wrong with its label. */
  readonly label?: string;
  readonly message?: string;
  readonly details?: readonly string[];
  readonly problem?: Problem;
}

export interface WaitTotals {
  count: number;
  close: number;
  closest: Wait;
  closestIn: Played;
}

/** A run as its journal tells it. */
export interface RecordedRun {
  readonly folder: RunFolder;
  readonly start: NonNullable<Tally["start"]>;
  readonly tally: Tally;
  readonly verdict: Summary["verdict"] | "running";
  /** One job's after another's. */
  readonly played: readonly Played[];
  readonly states: readonly (Placed & Omit<StateEvent, "type">)[];
  readonly actions: readonly (Placed & Pick<ActionEvent, "action" | "node" | "detail">)[];
  /** For each job. */
  readonly traffic: ReadonlyMap<number, readonly TimelineTraffic[]>;
  readonly resumedAt: readonly number[];
  readonly waits: ReadonlyMap<string, WaitTotals>;
  /** The harness's troubles outside any test. */
  readonly errors: readonly string[];
  /** Each with the number of times that it was made. */
  readonly notes: ReadonlyMap<string, number>;
  readonly explanations: readonly Explanation[];
  readonly shrunk: readonly Shrunk[];
  /** What each boot drew. */
  readonly conditions: readonly (ConditionsEvent & { readonly nextTest: number })[];
}

export function shareOf({ ms, limitMs }: Wait): number {
  return ms / limitMs;
}

function playedOf(event: Judged & JournalEvent, tally: Tally): Played {
  const { job, iteration, ms, recoveryMs, reason } = event;
  const problem = tally.problems.latestOf(job);
  const remarks = remarksOf(event);
  const lead = event.findings.findIndex(({ signature }) => signature === problem?.signature);
  const remark = remarks[problem?.sort === "harness" ? event.findings.length : Math.max(0, lead)];
  return {
    ...{ job, iteration, ms, recoveryMs, problem },
    name: nameOf(event),
    isTest: event.type === "iteration",
    result: resultOf(event),
    targets: event.type === "iteration" ? event.targets : [],
    at: Math.max(0, tally.elapsedMs - ms),
    time: Date.parse(event.time) - ms,
    label: remark?.label,
    message: remark?.message ?? reason,
    details: problem && problem.iterations.length <= DETAILED ? remarkLines(event) : undefined,
  };
}

function addWait(waits: Map<string, WaitTotals>, wait: Wait, played: Played): void {
  const totals = waits.get(wait.what) ?? { count: 0, close: 0, closest: wait, closestIn: played };
  waits.set(wait.what, totals);
  totals.count++;
  if (shareOf(wait) >= CLOSE_SHARE) totals.close++;
  if (shareOf(wait) > shareOf(totals.closest)) [totals.closest, totals.closestIn] = [wait, played];
}

/** A stretch that a verdict has cut in two is one again. */
function addTraffic(traffic: Map<number, TimelineTraffic[]>, job: number, next: TimelineTraffic): void {
  const all = traffic.get(job) ?? [];
  traffic.set(job, all);
  const last = all.at(-1);
  if (!last || next[0] - last[0] >= last[1] / 2) all.push(next);
  else
    all[all.length - 1] = [
      last[0],
      last[1],
      last[2] + next[2],
      last[3] + next[3],
      last[4] + next[4],
      last[2] > next[2] ? last[5] : next[5],
      Math.max(last[6], next[6]),
    ];
}

type Writable<T> = { -readonly [Key in keyof T]: T[Key] extends readonly (infer Item)[] ? Item[] : T[Key] };

export async function readRun(folder: RunFolder): Promise<RecordedRun> {
  // Asked first, so that a run that ends meanwhile is not taken for one that was killed.
  const hadController = isRunning(folder);
  const [tally, waits, notes] = [new Tally(), new Map<string, WaitTotals>(), new Map<string, number>()];
  const traffic = new Map<number, TimelineTraffic[]>();
  const lists: Writable<
    Pick<RecordedRun, "played" | "states" | "actions" | "resumedAt" | "errors" | "conditions">
  > = {
    ...{ played: [], states: [], actions: [] },
    ...{ resumedAt: [], errors: [], conditions: [] },
  };
  for await (const event of readJournal(folder.journal)) {
    tally.add(event);
    const [at, job] = [tally.elapsedMs, event.job];
    if (event.type === "state")
      lists.states.push({ at, job, node: event.node, state: event.state, leads: event.leads });
    else if (event.type === "action")
      lists.actions.push({ at, job, node: event.node, action: event.action, detail: event.detail });
    else if (event.type === "clients")
      for (const [agoMs, ...figures] of event.buckets)
        addTraffic(traffic, job, [at - agoMs, event.bucketMs, ...figures]);
    else if (event.type === "resume") lists.resumedAt.push(at);
    else if (event.type === "conditions")
      lists.conditions.push({ ...event, nextTest: tally.jobs.nextTestOf(job) });
    else if (event.type === "error") lists.errors.push(event.message);
    else if (event.type === "note") notes.set(event.text, (notes.get(event.text) ?? 0) + 1);
    else if (event.type === "departure") notes.set(describeDeparture(event), 1);
    else if (event.type === "iteration" || event.type === "phase") {
      const played = playedOf(event, tally);
      lists.played.push(played);
      for (const wait of event.waits ?? []) addWait(waits, wait, played);
    }
  }
  lists.played.sort((a, b) => a.job - b.job);
  const { start } = tally;
  if (!start) throw new UsageError(`${folder.journal} is empty: the run has not begun.`);
  const verdict = hadController && !tally.ending ? "running" : tally.summary.verdict;
  const explanations =
    tally.problems.of("failure", "known").length > 0 ? explain([await readTrials(folder)]) : [];
  return {
    ...lists,
    folder,
    start,
    tally,
    verdict,
    traffic,
    waits,
    notes,
    explanations,
    shrunk: readShrunk(folder),
  };
}
