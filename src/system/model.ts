// The one model that YAML and TypeScript descriptions load into.

import type { BackendName, FaultKind, Image, Volume } from "../backends/backend.js";
import type { SshSite } from "../backends/ssh/site.js";
import type { ClusterView, RoleRules } from "../cluster/cluster-view.js";
import type { Dice, Request } from "../history/generators.js";
import type { Budget, ModelName } from "../history/operation.js";
import type { Pattern } from "../log/pattern.js";
import type { AuditTools, ToolFunction } from "./schema/audit.js";
import type { TestContext } from "./test-api.js";
import type { Connect } from "./workload-api.js";

export const SIGNAL_NAMES = [
  "ready",
  "peerUp",
  "peerLost",
  "leader",
  "settled",
  "busy",
  "joining",
  "fence",
] as const;
export type SignalName = (typeof SIGNAL_NAMES)[number];

export const PROBE_NAMES = ["leader", "owner", "data", "config", "members", "resources", "settled"] as const;
export type ProbeName = (typeof PROBE_NAMES)[number];

/** The commands of a role, other than `start`, that run in the node itself. */
export const OWN_COMMANDS = ["init", "stop", "status"] as const;
/** Those that run in another node, about this one. */
export const PEER_COMMANDS = ["join", "leave", "rejoin", "fenced"] as const;
export type CommandName = (typeof OWN_COMMANDS)[number] | (typeof PEER_COMMANDS)[number];

/** The keys of a description that a test can need. */
export const FEATURES = ["join", "leave", "rejoin", "upgrade", "daemons"] as const;
export type Need = SignalName | FaultKind | (typeof FEATURES)[number];

export const SPEEDS = ["equal", "mixed"] as const;
export type Speeds = (typeof SPEEDS)[number];

/** The standing audits that look at a node's machine, and so are no files of `audits/`. */
export const MACHINE_AUDITS = {
  "node-state": "Each node's state is what the controller believes.",
  "server-alive": "No server has died behind a wrapper that lives on.",
  "free-disk": "Each node's folder has room left.",
  "core-files": "No process has left a core file.",
  growth: "No node's memory or descriptors grow through the run.",
} as const;
export type MachineAudit = keyof typeof MACHINE_AUDITS;

export const LIMIT_NAMES = ["boot", "start", "stop", "detect", "settle", "audit", "test", "backend"] as const;
export type LimitName = (typeof LIMIT_NAMES)[number];
/** Time limits in milliseconds. */
export type Limits = Readonly<Record<LimitName, number>>;

export const AUDIT_RULES = ["exactly-one", "at-most-one", "all", "none", "same-output"] as const;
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
  const regexes = [signal, ...Object.values(fields), ...(probe?.answer ? [probe.answer] : [])];
  return [...regexes.map(({ template }) => template), ...(probe ? [probe.question] : [])];
}

/** A kind of fault that is in force or is being recovered from, or the boot of the cluster. */
export type Circumstance = FaultKind | "boot";

export interface Ignore extends Pattern {
  readonly reason?: string;
  readonly during?: readonly Circumstance[];
  readonly test?: readonly string[];
}

/** A failure that does not turn a run red. It is named by its signature, a pattern for its message, or its anomaly. */
export interface Known {
  readonly anomaly?: string;
  readonly reason: string;
  readonly signature?: string;
  readonly regex?: RegExp;
  readonly test?: readonly string[];
}

/** What to save from a node after a failure: files by their globs, and the output of commands by a name. */
export interface EvidenceToSave {
  readonly files: readonly string[];
  readonly commands: Readonly<Record<string, string>>;
}

export interface Audit {
  readonly name: string;
  readonly summary?: string;
  /** It asks a command template or a function, or a probe, or it is one of the machine audits. */
  readonly run?: string | ToolFunction;
  /** It explores copies of the nodes. So it is asked only at the end of a test, and one no is final. */
  readonly validates?: boolean;
  readonly probe?: ProbeName;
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

export interface Workload {
  readonly name: string;
  readonly summary?: string;
  /** Where it is defined, so that the checker's thread can load its model. */
  readonly file: string;
  /** Without a type, it has a generator and a model of its own. */
  readonly type?: ModelName;
  readonly generate?: (dice: Dice) => Request;
  readonly hasModel: boolean;
  /** It has one of these two. */
  readonly client?: Connect<Readonly<Record<string, unknown>>>;
  readonly commands?: Readonly<Record<string, string>>;
  readonly roles?: readonly string[];
  readonly clients: number;
  readonly rate: number;
  readonly timeoutMs: number;
  readonly budget: Budget;
  /** Whether retired keys are read again. */
  readonly reread: boolean;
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

/** Nodes that are started alike and log alike. */
export interface Role extends RoleRules, Release {
  readonly commands: Readonly<Partial<Record<CommandName, string>>>;
  readonly upgrade?: Release;
  /** On `ssh`: the services that `start` stands for. */
  readonly units: readonly string[];
  readonly daemons: readonly string[];
  /** The statuses of a graceful stop that are clean, beside 0 and 143. */
  readonly stopStatuses: readonly number[] | "any";
  /** The variables of the calling shell that it gets. */
  readonly passEnv: readonly string[];
  /** The roles that must be ready before its command runs. */
  readonly after: readonly string[];
  readonly volumes: readonly Volume[];
  readonly diskBytes?: number;
  readonly netAdmin: boolean;
  readonly ownSyslog: boolean;
  readonly coreFolders: readonly string[];
  readonly logFiles: readonly string[];
  readonly evidence: EvidenceToSave;
  readonly signals: Readonly<Partial<Record<SignalName, Signal>>>;
  readonly probes: Readonly<Partial<Record<ProbeName, string>>>;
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

export interface System extends Vocabulary {
  readonly name: string;
  readonly file: string;
  readonly here: string;
  readonly tools?: AuditTools;
  readonly backend: BackendName;
  /** Only on that backend. */
  readonly ssh?: SshSite;
  readonly roles: readonly Role[];
  /** The nodes that the cluster boots with. */
  readonly members: readonly Member[];
  /** More host names, each for a node or for all of a role. */
  readonly aliases: Readonly<Record<string, string>>;
  readonly setup?: string;
  readonly fuzzed: Readonly<Record<string, Fuzzed>>;
  /** The settings whose values a run's folder must not hold. */
  readonly withheld: readonly string[];
  /** For each setting that is read from a variable, its name. */
  readonly settingVariables: Readonly<Record<string, string>>;
  readonly speeds: Speeds;
  readonly holdMs: number;
  /** How long two nodes may both lead or own, just after one of them has woken. */
  readonly overlapMs: number;
  readonly gapMs: number;
  readonly aftermathMs: number;
  /** The description's own patterns, and whether errors and crash reports count beside them. */
  readonly ohDarn: readonly Pattern[];
  readonly defaultOhDarn: boolean;
  readonly ignore: readonly Ignore[];
  readonly known: readonly Known[];
  readonly chatter: readonly Pattern[];
  readonly quietMs: number;
  readonly limits: Limits;
  readonly audits: readonly Audit[];
  readonly tests: readonly Test[];
  readonly workloads: readonly Workload[];
  /** Those of them that run. */
  readonly chosenWorkloads: readonly Workload[];
}

export function hasSignal(system: System, name: SignalName): boolean {
  return system.roles.some((role) => role.signals[name]);
}

export function hasProbe(system: Pick<System, "roles">, name: ProbeName): boolean {
  return system.roles.some((role) => role.probes[name]);
}

export function canKnowLeader(system: System): boolean {
  return hasSignal(system, "leader") || hasProbe(system, "leader");
}

export function roleOf(system: Pick<System, "roles">, member: Pick<Member, "name" | "role">): Role {
  const role = system.roles.find(({ name }) => name === member.role);
  if (!role) throw new Error(`${member.name} has the unknown role ${member.role}`);
  return role;
}

/** What an audit asks a node, or nothing if it does not ask that node. */
export function questionFor(system: System, audit: Audit, member: Member): string | ToolFunction | undefined {
  const role = roleOf(system, member);
  if (audit.roles && !audit.roles.includes(role.name)) return undefined;
  if (audit.probe) return role.probes[audit.probe];
  return audit.roles || !role.passive ? audit.run : undefined;
}

export function withSteps(test: Test): Test[] {
  return [test, ...test.steps.flatMap(withSteps)];
}
