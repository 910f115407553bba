// The journal's format. docs/run-folder.md describes it; what a release has stored must stay readable.
import type { Lost } from "../backends/linux/disk/terms.js";
import type { Shard } from "./shard.js";

export const FORMAT = 1;
/** The errors of a run that has shown nothing. Where its tests were only skipped or known, other jobs may make up for that. */
export const NOTHING_SHOWN: readonly [ran: string, passed: string] = ["no test ran", "no test passed"];

/** In order of precedence: a failure's kind is the first of these among its findings. */
export const FAILURE_KINDS = [
  "exit",
  "history",
  "oh-darn",
  "assertion",
  "missing",
  "order",
  "unsettled",
  "audit",
] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

export interface Remark {
  readonly message: string;
  /** Lines to show under the message, such as the log around it. */
  readonly details: readonly string[];
}

/** Something that the system under test did wrong. */
export interface Finding extends Remark {
  readonly kind: FailureKind;
  /** Which thing of its kind went wrong, and with what. Its signature is made of these, and never of its message. */
  readonly symptom?: string;
  readonly values?: readonly string[];
  /** The name of the audit that does not hold, the signal that did not come, or the status of the exit. */
  readonly audit?: string;
  readonly signal?: string;
  readonly status?: number;
  /** Set if the fault is only that time ran out. */
  readonly timedOut?: boolean;
  /** For lines that are missing: the others of the same watch, which came. */
  readonly met?: readonly { readonly expected: string; readonly line: string }[];
  /** For a history: the calls that show what is wrong, in milliseconds since the epoch. An unknown one has no end. */
  readonly calls?: readonly {
    readonly client: string;
    readonly call: string;
    readonly start: number;
    readonly end?: number;
    readonly aside?: boolean;
  }[];
  /** For a cycle of transactions: why each of the calls comes before the next, and the last before the first. */
  readonly cycle?: readonly { readonly kind: string; readonly reason: string }[];
  /** For a history: what sort of thing went wrong, such as `lost-write`. */
  readonly anomaly?: string;
  /** For an exit: what the node logged just before it, if that may be the reason. */
  readonly lastWords?: string;
  /** For an Oh Darn that came during faults: the `ignore` entry that would excuse its kind. */
  readonly ignore?: { readonly pattern: string; readonly during: readonly string[] };
  /** What it shares with every other finding of its sort. It is set once its test has been judged. */
  readonly signature?: string;
  /** The reason, if the system lists it as known. */
  readonly known?: string;
}

/** Something that a test waited for, at its closest to the time limit. */
export interface Wait {
  readonly what: string;
  readonly ms: number;
  readonly limitMs: number;
}

export type Verdict = "pass" | "fail" | "error" | "skip";

export interface Draw {
  readonly name: string;
  /** What was drawn among: a role such as `leader`, or `given`, `value`, `delay` or `traffic`. */
  readonly role: string;
  readonly value: string | number | boolean;
}

/** How a stretch of the run ended. */
export interface Outcome {
  readonly verdict: Verdict;
  readonly ms: number;
  readonly findings: readonly Finding[];
  /** The harness's own troubles. */
  readonly errors: readonly Remark[];
  /** Why it was skipped. */
  readonly reason?: string;
  /** How many lines each ignore pattern excused. */
  readonly excused: Readonly<Record<string, number>>;
  /** The places of its first and last line in the log. */
  readonly log: { readonly from: number; readonly to: number };
  readonly draws: readonly Draw[];
  readonly waits?: readonly Wait[];
  /** How long it waited for the system in all: for lines, for rest and for audits. */
  readonly recoveryMs?: number;
  /** The longest that two nodes were seen to lead or own at once. */
  readonly overlapMs?: number;
  /** For a failure whose findings are all known: the reason of the first. */
  readonly known?: string;
}

export type Mode = "random" | "guided" | "sweep" | "once" | "sequence" | "replay";
export type Phase = "boot" | "recovery" | "rebuild" | "shutdown";

export interface Limit {
  readonly iterations?: number;
  /** For a shard: the iterations of all shards together. */
  readonly total?: number;
  readonly durationMs?: number;
}

/** What a run's verdict rests on. */
export interface Coverage {
  readonly checked: readonly string[];
  /** The checks that are not in force, each with what would add it. */
  readonly unchecked: readonly { readonly what: string; readonly remedy: string }[];
}

export interface StartEvent {
  readonly type: "start";
  readonly format: number;
  /** The version of Fuzzy Monkey. */
  readonly release?: string;
  /** The run's id, which names and labels what its backend creates. */
  readonly run: string;
  readonly seed: string;
  readonly system: string;
  readonly backend: string;
  readonly nodes: number;
  readonly workload?: string;
  readonly mode: Mode;
  readonly limit: Limit;
  /** The tests and audits that were asked for but do not apply, at all or to one role. */
  readonly inapplicable: readonly {
    readonly name: string;
    readonly role?: string;
    readonly reason: string;
  }[];
  /** In a random or guided run: the tests that it draws from. */
  readonly drawnFrom?: readonly string[];
  readonly coverage?: Coverage;
  /** The arguments that repeat the run, but for its limit. */
  readonly args: readonly string[];
  /** The run's folder, if its seed does not repeat it, so that only a replay can. */
  readonly folder?: string;
  readonly shard?: Shard;
  /** If several clusters run its tests: how many. Their events have their numbers as `job`. */
  readonly jobs?: number;
  /** If it was made from finished runs: how many. */
  readonly merged?: number;
}

/** A job begins, or is carried on. It is a run of its own, whose events this journal repeats. */
export interface JobEvent extends Pick<StartEvent, "run" | "seed" | "mode" | "args" | "folder" | "shard"> {
  readonly type: "job";
  /** Its own folder, within the run's. */
  readonly within: string;
  /** By how much its tests' numbers here exceed its own. */
  readonly offset: number;
  /** Which event of its own journal this is, from 1. */
  readonly place: number;
}

/** A new controller carries the run on, with a cluster of its own. */
export interface ResumeEvent extends Pick<StartEvent, "run" | "limit"> {
  readonly type: "resume";
}

export interface IterationEvent extends Outcome {
  readonly type: "iteration";
  readonly iteration: number;
  readonly test: string;
  /** The role that it was aimed at, in a system with several. */
  readonly role?: string;
  readonly targets: readonly string[];
  /** For a test that did not pass: the late churn of the test before, which may be the cause. */
  readonly afterChurn?: Pick<ChurnEvent, "iteration" | "test">;
  /** What was done first, so that the test would apply, such as "start n2". */
  readonly prepared: readonly string[];
  /** Set if the test showed that it can never run here, or never on its role. */
  readonly retired?: boolean;
}

export interface PhaseEvent extends Outcome {
  readonly type: "phase";
  readonly phase: Phase;
  /** The iteration that it follows, or 0. */
  readonly iteration: number;
}

export type Judged = IterationEvent | PhaseEvent;

/** How a node stands from now on. */
export interface StateEvent {
  readonly type: "state";
  readonly node: string;
  readonly state: "up" | "down" | "paused" | "cut off" | "impaired" | "gone";
  readonly leads?: boolean;
}

/** The evidence of the test or phase that was judged last has been saved. */
export interface EvidenceEvent {
  readonly type: "evidence";
  readonly iteration: number;
  /** Within the run's folder. */
  readonly folder: string;
  /** With `--capture`: the captures, or the folder of them, to play back first. Within the run's folder too. */
  readonly playback?: readonly string[];
}

/** The longest that no write succeeded, from an action until the next one that found the clients served. */
export interface Outage {
  readonly action: string;
  readonly node: string;
  readonly ms: number;
}

/** How a workload's clients have fared since the last such event. */
export interface ClientsEvent {
  readonly type: "clients";
  readonly bucketMs: number;
  /** The calls that ended in a stretch of that length, which began so long before this event. */
  readonly buckets: readonly (readonly [
    agoMs: number,
    ok: number,
    failed: number,
    unknown: number,
    medianMs: number,
    slowestMs: number,
  ])[];
  readonly outages: readonly Outage[];
  /** Why calls did not succeed: one example of each sort of error, and how many calls had that sort. */
  readonly errors?: readonly (readonly [example: string, failed: number, unknown: number])[];
  /** When the clients were told to make no calls. */
  readonly rests?: readonly (readonly [agoMs: number, ms: number])[];
}

/** Lines that came after a test had been judged. */
export interface ChurnEvent {
  readonly type: "churn";
  /** The test that they are charged to. */
  readonly iteration: number;
  readonly test: string;
  readonly count: number;
  /** The last few of them. */
  readonly lines: readonly string[];
  /** How long after the verdict the last one came. */
  readonly lateMs: number;
  /** A pattern for the one that is worth waiting for or listing as chatter, if any is. */
  readonly pattern?: string;
  readonly hasErrors?: boolean;
  /** Set if they never ceased, so that they look more like chatter. */
  readonly endless?: boolean;
}

/** What a boot drew for the whole cluster. */
export interface ConditionsEvent {
  readonly type: "conditions";
  /** With mixed speeds, each node's share of a processor. */
  readonly speeds: Readonly<Record<string, number>>;
  readonly settings: Readonly<Record<string, string>>;
}

/** The kinds of line that the nodes logged in the test that is judged next. */
export interface LinesEvent {
  readonly type: "lines";
  /** When the test began, in milliseconds since the epoch. */
  readonly since: number;
  /** The templates that are new, numbered from `firstId`. Each controller of a run begins at 0. */
  readonly templates: readonly string[];
  readonly firstId: number;
  /** When each node first logged each, in order. */
  readonly seen: readonly (readonly [id: number, node: string, afterMs: number])[];
}

export interface ActionEvent {
  readonly type: "action";
  readonly action: string;
  readonly node: string;
  readonly life: number;
  readonly detail?: string;
}

/** What a power loss took from a node's disk. */
export interface LostEvent extends Lost {
  readonly type: "lost";
  readonly node: string;
  readonly life: number;
}

/** In a sweep: where the test that was judged last cut the power, and how far the sweep has come. */
export interface PointEvent {
  readonly type: "point";
  readonly iteration: number;
  readonly node: string;
  readonly stage: string;
  /** Nothing, if the stage has none or could not be recorded. */
  readonly point?: string;
  readonly tried: number;
  /** How many of those the node did not come to again. */
  readonly missed: number;
  readonly found: number;
  /** How many stages are still to be recorded. */
  readonly stagesLeft: number;
}

export type RunEvent =
  | PointEvent
  | LostEvent
  /** A check that the run's start counted on, and that has turned out not to be in force. */
  | ({ readonly type: "unchecked" } & Coverage["unchecked"][number])
  | ChurnEvent
  | ConditionsEvent
  | StartEvent
  | ResumeEvent
  | JobEvent
  | ClientsEvent
  | StateEvent
  | EvidenceEvent
  | IterationEvent
  | PhaseEvent
  | { readonly type: "begin"; readonly iteration: number; readonly test: string }
  | ActionEvent
  /** One of the description's operations has ended. Without `error`, it succeeded. */
  | { readonly type: "operation"; readonly name: string; readonly node: string; readonly error?: string }
  | LinesEvent
  /** With `--instrument`: how many branches the test that is judged next was the first of the run to take. */
  | { readonly type: "reached"; readonly iteration: number; readonly branches: number }
  /** How a replay differed from its record in the test or phase that was judged last. */
  | { readonly type: "departure"; readonly iteration: number; readonly text: string }
  /** An Oh Darn that awaits its verdict. It is on record in case the controller does not live to give one. */
  | { readonly type: "sighting"; readonly finding: Finding; readonly agoMs?: number }
  | { readonly type: "note"; readonly text: string }
  /** Trouble that belongs to no test, such as a failure to clean up. */
  | { readonly type: "error"; readonly message: string }
  | { readonly type: "end" | "job-end"; readonly interrupted: boolean; readonly ms: number };

export type JournalEvent = RunEvent & { readonly job: number; readonly time: string };
