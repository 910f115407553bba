// What users write, in TypeScript or in YAML. docs/systems.md is the reference.

import type { BackendName } from "../backends/backend.js";
import type { ClusterView, Quorum } from "../cluster/cluster-view.js";
import type { SEVERITIES } from "../log/record.js";
import type {
  AUDIT_RULES,
  Circumstance,
  LimitName,
  Need,
  PlacementRule,
  ProbeName,
  SignalName,
  Speeds,
} from "./model.js";
import type { GoldenAuditOptions } from "./schema/audit.js";
import type { AuditFunction, TestContext } from "./test-api.js";
import type { WorkloadSpec } from "./workload-api.js";

/** A number with a unit, such as `500ms`, `10s` or `1h30m`. */
export type Duration = string;

/** A number with a unit, such as `500kB`, `64MB` or `1GiB`. */
export type Size = string;

/** A line for `sh`, or a program and its arguments. Both may hold placeholders. */
export type Command = string | readonly string[];

export interface PatternOptions {
  /** It can be left out where `fields`, `program`, `severity` or `level` says enough. */
  readonly pattern?: string | RegExp;
  /** Only lines that are JSON objects, whose fields at these paths match. */
  readonly fields?: Readonly<Record<string, string | RegExp>>;
  readonly ignoreCase?: boolean;
  /** Only lines from the syslog program of this name. */
  readonly program?: string;
  /** Only lines at least this severe. */
  readonly severity?: (typeof SEVERITIES)[number] | number;
  /** Only lines of at least this level, as their text or their syslog severity gives it. */
  readonly level?: (typeof SEVERITIES)[number] | "fatal" | "error" | "warn";
}

/** A regular expression, alone or with options. */
export type PatternSpec<More = unknown> = string | RegExp | (PatternOptions & More);

interface OnNodes {
  readonly nodes?: readonly string[];
}

export type IgnoreSpec = PatternSpec<
  OnNodes & {
    readonly reason?: string;
    /** Only while a fault of this kind is held, and in the recovery from it; or while the cluster boots. */
    readonly during?: Circumstance | readonly Circumstance[];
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
  /** Instead of `run`: a golden file, whose sessions each node must answer as they were recorded. */
  readonly golden?: string | GoldenAuditOptions;
  /** Instead of `run`: the strategy by which each node explores from its state after a test, or that with limits. */
  readonly field?:
    | string
    | ({ readonly strategy?: string; readonly seed?: string; readonly memory?: Size } & Readonly<
        Partial<Record<"wait" | "maxTime" | "maxStep", Duration>>
      >);
  /** Instead of all these: with a quorum up, the workload's writes, or its reads, never stop for longer than this. */
  readonly writesWithin?: Duration;
  readonly readsWithin?: Duration;
  readonly expect?:
    | (typeof AUDIT_RULES)[number]
    | { readonly rows: number | readonly string[] }
    | PlacementRule;
  /** Ask only the nodes of these roles. */
  readonly roles?: readonly string[];
  readonly when?: "eventually" | "always";
  /** In place of the system's `overlap`. */
  readonly overlap?: Duration;
  readonly needsQuorum?: boolean;
  readonly timeout?: Duration;
}

interface TestBasics {
  readonly name: string;
  readonly summary?: string;
  /** The signals and keys that the system must have, and the faults that the backend must be able to inject. */
  readonly needs?: readonly Need[];
  /** Names for `--only tag:NAME` and `--skip tag:NAME`. */
  readonly tags?: readonly string[];
  /** How often it is drawn, against 10 for a test that gives none. */
  readonly weight?: number;
  /** It runs only when asked for, as a test must that may rightly lose data. */
  readonly optIn?: boolean;
  /** It changes the cluster for good, so the next test gets a new one. */
  readonly rebuildAfter?: boolean;
  /** Whether the test can run in this state. It is also asked about states that the cluster is not in. */
  readonly when?: (state: { readonly cluster: ClusterView }) => boolean;
  readonly ignore?: readonly IgnoreSpec[];
  /** Checked at the end of the test, after the system's standing audits. */
  readonly audits?: readonly AuditSpec[];
  readonly timeout?: TimeoutSpec;
  /** The share of a processor that these nodes have while it runs. */
  readonly speeds?: Readonly<Record<string, number>>;
}

/** A step with its draws given. A node's name stands for the same node in every step. */
interface StepSpec {
  readonly test: string;
  /** By the draw's name. One that is drawn more than once takes a list. */
  readonly draws?: Readonly<Record<string, Scalar | readonly Scalar[]>>;
  /** The node that leads as the step begins. */
  readonly leader?: string;
}

export type TestSpec = TestBasics &
  (
    | { readonly run: (context: TestContext) => Promise<void> }
    /** Other tests, which run in this order as one. */
    | { readonly steps: readonly (string | StepSpec)[] }
  );

type Scalar = string | number | boolean;

interface EditionSpec {
  /** The Docker image, by its name or its Dockerfile. */
  readonly image?: string | { readonly dockerfile: string; readonly context?: string };
  /** Runs a node, for as long as the node lives. */
  readonly start?: Command;
  /** Variables for the node's commands. */
  readonly env?: Readonly<Record<string, Scalar>>;
}

/** The keys of a role. At the top of a description, they hold for every role that lacks them. */
interface NodeSpec extends EditionSpec {
  /** Run before `start` while the node's folder is empty. */
  readonly init?: Command;
  /** Stops the node gracefully. What is left after it gets SIGTERM. */
  readonly stop?: Command;
  /** The exit statuses that are a clean stop for this program, beside 0 and 143. */
  readonly stopStatuses?: readonly number[];
  /** Says whether a daemon that forks still runs. With it, `start` may return. */
  readonly status?: Command;
  /** Run on a running node, to admit the new `{peer}`. */
  readonly join?: Command;
  /** Run on a running node, to drop `{peer}`. */
  readonly leave?: Command;
  /** Run on a running node, to take `{peer}` back after it has lost its data. */
  readonly rejoin?: Command;
  /** Tells the node that logged `fence` that `{peer}` is off. */
  readonly fenced?: Command;
  /** What differs in the release that a rolling upgrade goes to. */
  readonly upgrade?: EditionSpec;
  /** On `ssh`, instead of `start`: the systemd services that the node is, in the order that they start. */
  readonly unit?: string | readonly string[];
  /** Variables of the calling shell that the node gets too. */
  readonly passEnv?: readonly string[];
  /** The programs that a test may kill one at a time. */
  readonly daemons?: readonly string[];
  /** Makes the node's folder a file system of this size, in memory, so that it can be filled. */
  readonly disk?: Size;
  /** The node may change its own network, as by adding an address. */
  readonly netAdmin?: boolean;
  /** The node runs its own syslog daemon, which forwards to `{syslog}`. */
  readonly ownSyslog?: boolean;
  /** Where else core files may be left. */
  readonly coreFolders?: readonly string[];
  /** In Docker: `/PATH` for a volume of the node's own, or `SOURCE:/PATH` for a read-only file or folder. */
  readonly volumes?: readonly string[];
  /** Files or globs in each node whose lines are part of its log. */
  readonly logFiles?: readonly string[];
  /** What to save from each node after a failure. */
  readonly evidence?: {
    /** Files, folders or globs. A relative one is in the node's folder. */
    readonly files?: readonly string[];
    /** The output of each is saved under its name. */
    readonly commands?: Readonly<Record<string, Command>>;
  };
  /** How many nodes must be up and together: `majority`, a number, or `none`. */
  readonly quorum?: Quorum;
  /** The log lines that say what a node has done or noticed. `ready` is required. */
  readonly signals?: Readonly<Partial<Record<SignalName, SignalSpec | ProbeSpec>>>;
  /** Commands that ask a node how it stands. Status 0 is yes, and 1 is no. */
  readonly probes?: Readonly<Partial<Record<ProbeName, Command>>>;
}

interface ListSpec {
  /** The template for one node. */
  readonly each: string;
  readonly of?: string;
  /** What stands between two nodes. By default, a comma. */
  readonly join?: string;
}

interface SettingSpec {
  readonly default?: Scalar;
  readonly values?: readonly Scalar[];
  /** Take the value from this variable of the calling shell, as one should a secret. */
  readonly variable?: string;
  /** A file like `.env`, in which `variable` is looked for first. */
  readonly file?: string;
  /** Draw among `values`: for all nodes at each boot, or for one node at each start. */
  readonly draw?: "boot" | "start";
}

export interface SystemSpec extends NodeSpec {
  /** For the reports. By default, the name of the description's folder. */
  readonly name?: string;
  /** How many nodes there are, where all are alike. */
  readonly nodes?: number;
  /** In place of `nodes`: sorts of node, each with its `count` and its own keys. */
  readonly roles?: Readonly<
    Record<
      string,
      NodeSpec & { readonly count: number; readonly passive?: boolean; readonly after?: readonly string[] }
    >
  >;
  /** Where the nodes run. By default `docker` if there is an image, and else `local`. */
  readonly backend?: BackendName;
  /** For `ssh`: a machine for each node, and any spare ones, each as `[USER@]NAME[:PORT][=IPV4]`. */
  readonly hosts?: string | readonly string[];
  /** For `ssh`: run on the controller's machine, it cuts the power of `{host}` and gives it back. */
  readonly powerCycle?: Command;
  /** More host names, each for a node or for all the nodes of a role. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** Run once on the first node, when the cluster has booted. */
  readonly setup?: Command;
  /** Names for each node's ports, used as `{port.NAME}`. The first is also `{port}`. */
  readonly ports?: readonly string[];
  /** Placeholders that stand for a template filled in for `all` nodes, the `others`, or those of a role. */
  readonly lists?: Readonly<Record<string, string | ListSpec>>;
  /** Placeholders that `--set` can change. */
  readonly settings?: Readonly<Record<string, Scalar | SettingSpec>>;
  /** Placeholders learnt from each node: a pattern's first group, or a command's output. */
  readonly facts?: Readonly<
    Record<
      string,
      ({ readonly pattern: string | RegExp } | { readonly run: Command }) & { readonly role?: string }
    >
  >;
  /** Lines that fail a test, beside errors and crash reports. */
  readonly ohDarn?: readonly PatternSpec<OnNodes>[];
  /** With `false`, errors and crash reports fail a test only if `ohDarn` matches them. */
  readonly defaultOhDarn?: boolean;
  /** Oh Darn lines that are excused. */
  readonly ignore?: readonly IgnoreSpec[];
  /** Failures that are counted and shown, and do not turn the run red. */
  readonly known?: readonly ({ readonly reason: string; readonly test?: string | readonly string[] } & (
    | { readonly signature: string }
    | { readonly pattern: string | RegExp }
    | { readonly anomaly: string }
  ))[];
  /** Lines that a cluster at rest goes on logging. */
  readonly chatter?: readonly PatternSpec<OnNodes>[];
  /** How long the log must be silent for the cluster to count as settled. */
  readonly quiet?: Duration;
  /** How long to listen for late churn after a test. */
  readonly aftermath?: Duration;
  /** How long to hold a fault that owes no line: about what the system takes to notice one. */
  readonly hold?: Duration;
  /** How long two nodes may both lead or own just after a start, a resume or a heal. By default, a second. */
  readonly overlap?: Duration;
  /** The longest gap that is drawn after an action. */
  readonly gaps?: Duration;
  /** With `mixed`, some nodes are slowed, as the seed draws. */
  readonly speeds?: Speeds;
  /** One time limit for everything, or each by name. */
  readonly timeout?: TimeoutSpec;
  /** Adjusts tests and audits, by a glob on their names or by `tag:NAME`. `skip` gives the reason. */
  readonly bank?: Readonly<
    Record<
      string,
      {
        readonly weight?: number;
        readonly include?: boolean;
        readonly skip?: string | boolean;
        readonly rebuildAfter?: boolean;
      }
    >
  >;
  /** Questions for the nodes after every test. */
  readonly audits?: readonly AuditSpec[];
  /** Tests beside those of the bank. */
  readonly tests?: readonly TestSpec[];
  /** Clients whose calls are recorded and checked. */
  readonly workloads?: readonly WorkloadSpec[];
  /** The only workload that runs, or `none`. By default all do. `--set workload=NAME` has the last word. */
  readonly workload?: string;
}

type SignalSpec = PatternSpec<{
  readonly needsQuorum?: boolean;
  /** Who logs it: `others`, `any`, `leader`, a role, or `any` and a role. */
  readonly by?: string;
  readonly onlyAfterLoss?: boolean;
}>;

/** Stands in for a `ready`, `peerUp` or `leader` line. A no from `peerUp` is `peerLost`. */
type ProbeSpec = (
  | { readonly port: number | string }
  | { readonly http: string }
  | { readonly run: Command }
) & {
  /** What the response or the output must match. */
  readonly pattern?: string | RegExp;
  readonly needsQuorum?: boolean;
  readonly by?: string;
};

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
