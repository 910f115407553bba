// What users write, in TypeScript or in YAML. docs/systems.md is the reference.
import type { BackendName, FaultKind } from "../cluster/backend.js";
import type { ClusterView, Quorum } from "../cluster/cluster-view.js";
import type { SEVERITIES } from "../log/record.js";
import type { AUDIT_RULES, LimitName, ProbeName, SignalName } from "./model.js";
import type { AuditFunction, TestContext } from "./test-api.js";

/** A number with a unit, such as `500ms`, `10s` or `1h30m`. */
export type Duration = string;

/** A line for `sh`, or a program and its arguments. Both may hold placeholders. */
export type Command = string | readonly string[];

export interface PatternOptions {
  /** It can be left out where `fields`, `program` or `severity` says enough. */
  readonly pattern?: string | RegExp;
  /** Only lines that are JSON objects, whose fields at these paths match. */
  readonly fields?: Readonly<Record<string, string | RegExp>>;
  readonly ignoreCase?: boolean;
  /** Only lines from the syslog program of this name. */
  readonly program?: string;
  /** Only lines at least this severe. */
  readonly severity?: (typeof SEVERITIES)[number] | number;
}

/** A regular expression, alone or with options. */
export type PatternSpec<More = unknown> = string | RegExp | (PatternOptions & More);

interface OnNodes {
  readonly nodes?: readonly string[];
}

export type IgnoreSpec = PatternSpec<
  OnNodes & {
    readonly reason?: string;
    /** Only while a fault of this kind is held, and in the recovery from it. */
    readonly during?: FaultKind | readonly FaultKind[];
    /** Only in this test. */
    readonly test?: string | readonly string[];
  }
>;

/** One time limit for everything, or each by name. */
export type TimeoutSpec = Duration | Readonly<Partial<Record<LimitName | "default", Duration>>>;

export interface AuditSpec {
  readonly name: string;
  readonly summary?: string;
  /** Asked on every running node. */
  readonly run?: Command | AuditFunction;
  /** Instead of `run`: ask the system's probe of this name. */
  readonly probe?: ProbeName;
  readonly expect: (typeof AUDIT_RULES)[number] | { readonly rows: number | readonly string[] };
  readonly when?: "eventually" | "always";
  readonly needsQuorum?: boolean;
  readonly timeout?: Duration;
}

interface TestBasics {
  readonly name: string;
  readonly summary?: string;
  /** The signals that the system must have, and the faults that the backend must be able to inject. */
  readonly needs?: readonly (SignalName | FaultKind)[];
  /** Whether the test can run in this state. It is also asked about states that the cluster is not in. */
  readonly when?: (state: { readonly cluster: ClusterView }) => boolean;
  readonly ignore?: readonly IgnoreSpec[];
  /** Checked at the end of the test, after the system's standing audits. */
  readonly audits?: readonly AuditSpec[];
  readonly timeout?: TimeoutSpec;
}

export type TestSpec = TestBasics &
  (
    | { readonly run: (context: TestContext) => Promise<void> }
    /** The names of other tests, which run in this order as one. */
    | { readonly steps: readonly string[] }
  );

type Scalar = string | number | boolean;

export interface SystemSpec {
  readonly name?: string;
  readonly nodes?: number;
  readonly backend?: BackendName;
  readonly image?: string | { readonly dockerfile: string; readonly context?: string };
  readonly start: Command;
  readonly env?: Readonly<Record<string, Scalar>>;
  /** Files in each node whose lines are part of its log. */
  readonly logFiles?: readonly string[];
  /** Names for each node's ports, used as `{port.NAME}`. The first is also `{port}`. */
  readonly ports?: readonly string[];
  /** Placeholders that stand for a template filled in for each node. */
  readonly lists?: Readonly<
    Record<string, string | { readonly each: string; readonly of?: "all" | "others"; readonly join?: string }>
  >;
  /** Placeholders that `--set` can change. */
  readonly settings?: Readonly<
    Record<string, Scalar | { readonly default: Scalar; readonly values?: readonly Scalar[] }>
  >;
  /** Placeholders learnt from each node: a pattern's first group, or a command's output. */
  readonly facts?: Readonly<
    Record<string, { readonly pattern: string | RegExp } | { readonly run: Command }>
  >;
  readonly quorum?: Quorum;
  readonly signals: { readonly ready: SignalSpec } & Readonly<Partial<Record<SignalName, SignalSpec>>>;
  readonly probes?: Readonly<Partial<Record<ProbeName, Command>>>;
  readonly ohDarn?: readonly PatternSpec<OnNodes>[];
  readonly ignore?: readonly IgnoreSpec[];
  readonly chatter?: readonly PatternSpec<OnNodes>[];
  readonly quiet?: Duration;
  readonly timeout?: TimeoutSpec;
  readonly audits?: readonly AuditSpec[];
  readonly tests?: readonly TestSpec[];
}

type SignalSpec = PatternSpec<{ readonly needsQuorum?: boolean }>;

// These only give types. A description is checked when it is loaded, where its file can be named.

export function defineSystem(system: SystemSpec): SystemSpec {
  return system;
}

export function defineTest(test: TestSpec): TestSpec {
  return test;
}

export function defineAudit(audit: AuditSpec): AuditSpec {
  return audit;
}
