// The parts that YAML and TypeScript descriptions load into.

import type { ExecResult, Image, Machine } from "../backends/backend.js";
import type { ClusterView } from "../cluster/cluster-view.js";
import type { FaultKind } from "../faults/index.js";
import type { Pattern } from "../log/pattern.js";
import type { AUDIT_RULES, Limits, MachineAudit, Need, ProbeName } from "./names.js";
import type { AuditFunction } from "./node-api.js";
import type { TestContext } from "./test-api.js";

/** These rule on the names that the nodes print, one a line, of what runs on them. */
export type PlacementRule =
  | { readonly onePlace: readonly string[] }
  | { readonly together: readonly string[] }
  | { readonly apart: readonly string[] };
export type AuditRule =
  (typeof AUDIT_RULES)[number] | { readonly rows: number | readonly string[] } | PlacementRule;

/** A regex whose source still holds placeholders. */
export interface RegexTemplate {
  readonly template: string;
  readonly flags: string;
}

/** Asked over and over in place of a log line. With `answer`, its output must match that too. */
export interface SignalProbe {
  readonly way: "port" | "http" | "run";
  readonly question: string;
  readonly answer?: RegexTemplate;
  /** The least time between two questions to one node. */
  readonly intervalMs?: number;
}

/** What an audit asks a node. */
export interface Probe extends SignalProbe {
  /** Whether it is also asked where the node's process is dead and its machine is up. */
  readonly whenDown?: boolean;
}

export function probeTemplates({ question, answer }: SignalProbe): string[] {
  return [question, ...(answer ? [answer.template] : [])];
}

/** A file that a node finds in place when it starts. */
export interface ConfigFile {
  /** Absolute, or else within the node's folder. */
  readonly target: string;
  readonly template: string;
  /** It is written only if it is absent, as the server changes it. */
  readonly once: boolean;
}

export interface WrittenSignal extends RegexTemplate, Pick<Pattern, "program" | "severity" | "level"> {
  readonly fields?: Readonly<Record<string, RegexTemplate>>;
  readonly needsQuorum: boolean;
  /** For `peerUp`: it is logged only for a peer whose loss was. */
  readonly onlyAfterLoss: boolean;
  readonly by?: string;
  /** With this, the line is one that the controller logs for the node. */
  readonly probe?: SignalProbe;
}

export interface Signal extends Omit<WrittenSignal, "by"> {
  /** Who logs it about a node, among the others of these roles. Without this, the node itself does. */
  readonly by?: { readonly who: "each" | "any" | "leader"; readonly roles: readonly string[] };
}

export function templatesOf(signal: Omit<WrittenSignal, "by">): string[] {
  const { fields = {}, probe } = signal;
  return [
    ...[signal, ...Object.values(fields)].map(({ template }) => template),
    ...(probe ? probeTemplates(probe) : []),
  ];
}

/** A kind of fault that is in force or is being recovered from, or the boot of the cluster. */
export type Circumstance = FaultKind | "boot";

export interface Ignore extends Pattern {
  readonly reason?: string;
  readonly example?: string;
  readonly during?: readonly Circumstance[];
  readonly test?: readonly string[];
}

export interface Audit {
  readonly name: string;
  readonly summary?: string;
  /** It asks a command template or a function, or a probe, or it is one of the machine audits. */
  readonly run?: string | ToolFunction;
  /** It explores copies of the nodes. So it is asked only at the end of a test, and one no is final. */
  readonly validates?: boolean;
  readonly probe?: ProbeName;
  readonly whenDown?: boolean;
  readonly intervalMs?: number;
  readonly builtIn?: MachineAudit;
  /** Or it bounds how long the workload's calls of one sort may go unserved. */
  readonly service?: { readonly calls: "writes" | "reads"; readonly withinMs: number };
  /** Only nodes of these roles are asked. By default, all but the passive. */
  readonly roles?: readonly string[];
  /** Why the system leaves it out. */
  readonly skip?: string;
  readonly expect: AuditRule;
  /** Left unsaid, it must hold eventually, and a node that wakes must not be a second owner for long. */
  readonly when?: "eventually" | "always";
  readonly overlapMs?: number;
  readonly needsQuorum: boolean;
  readonly timeoutMs?: number;
}

/** What a step is to draw. A node's name stands for the same node in every step, though maybe not the one of that name. */
export interface Pins {
  /** For each name, the values of its draws in turn. */
  readonly draws: Readonly<Record<string, readonly (string | number | boolean)[]>>;
  /** The node that leads as the step begins. */
  readonly leader?: string;
}

export interface Test {
  readonly name: string;
  readonly summary?: string;
  readonly needs: readonly Need[];
  readonly tags: readonly string[];
  readonly weight: number;
  readonly optIn: boolean;
  /** Why the system leaves it out. */
  readonly skip?: string;
  readonly rebuildAfter: boolean;
  /** Whether it is aimed at one role at a time, and if only some will do, which. */
  readonly eachRole: boolean;
  readonly roles?: readonly string[];
  /** Only where a plan has chosen the role. */
  readonly role?: string;
  readonly when?: (state: { readonly cluster: ClusterView }) => boolean;
  readonly ignore: readonly Ignore[];
  readonly audits: readonly Audit[];
  readonly limits: Partial<Limits>;
  /** A test has either this or steps. */
  readonly run?: (context: TestContext) => Promise<void>;
  readonly steps: readonly Test[];
  /** The share of a processor that some nodes have while it runs. */
  readonly speeds?: Readonly<Record<string, number>>;
  /** Only where it is a step. */
  readonly pins?: Pins;
}

export interface List {
  readonly each: string;
  /** `all`, `others` or a role. */
  readonly of: string;
  readonly join: string;
}

export type Fact = ({ readonly regex: RegExp } | { readonly run: string }) & { readonly role?: string };

/** A setting whose value is drawn: for all nodes at each boot, or for one at each start. */
export interface Fuzzed {
  readonly values: readonly string[];
  readonly draw: "boot" | "start";
}

/** What a node runs. */
export interface Release {
  readonly image?: Image;
  readonly start: string;
  readonly env: Readonly<Record<string, string>>;
}

export interface Member {
  readonly name: string;
  readonly index: number;
  readonly role: string;
}

/** The names that a description adds to the placeholders. */
export interface Vocabulary {
  readonly ports: readonly string[];
  readonly lists: Readonly<Record<string, List>>;
  readonly settings: Readonly<Record<string, string>>;
  readonly facts: Readonly<Record<string, Fact>>;
}

export function withSteps(test: Test): Test[] {
  return [test, ...test.steps.flatMap(withSteps)];
}

/** The golden sessions that an audit asks for. */
export interface GoldenAuditOptions {
  readonly file: string;
  readonly sessions?: readonly string[];
  /** By its name. */
  readonly port?: string;
}

/** How an audit has nodes validated, in milliseconds and bytes. */
export interface FieldAuditOptions {
  readonly strategy?: string;
  readonly seed?: string;
  readonly wait?: number;
  readonly maxTime?: number;
  readonly maxStep?: number;
  readonly memory?: number;
}

export interface OhDarnSettings {
  readonly ohDarn: readonly Pattern[];
  readonly defaultOhDarn: boolean;
  readonly ignore: readonly Ignore[];
}

/** A tool's function also gets what is no business of a user's. */
export type ToolFunction = (
  context: Parameters<AuditFunction>[0],
  inner: { readonly machine: Machine; readonly system: OhDarnSettings },
) => ReturnType<AuditFunction>;

export interface ToolAudit {
  readonly run: ToolFunction;
  readonly timeoutMs: number;
}

/** What the tools around the monkey hand in. Each makes the function of an audit, or throws a `UsageError`. */
export interface AuditTools {
  readonly golden?: (asked: GoldenAuditOptions, here: string) => AuditFunction;
  readonly field?: (asked: FieldAuditOptions, here: string) => ToolAudit;
}

/** What a tool's function may answer, with lines of evidence for the report. */
export interface ExplainedAnswer extends ExecResult {
  readonly details?: readonly string[];
}
