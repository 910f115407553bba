// The one model that YAML and TypeScript descriptions load into.
import type { BackendName, FaultKind, Image } from "../cluster/backend.js";
import type { ClusterView, Quorum } from "../cluster/cluster-view.js";
import type { Pattern } from "../log/pattern.js";
import type { AuditFunction, TestContext } from "./test-api.js";

export const SIGNAL_NAMES = ["ready", "peerUp", "peerLost", "leader", "settled", "busy"] as const;
export type SignalName = (typeof SIGNAL_NAMES)[number];

export const PROBE_NAMES = ["leader", "owner", "data", "settled"] as const;
export type ProbeName = (typeof PROBE_NAMES)[number];

export const LIMIT_NAMES = ["boot", "start", "stop", "detect", "settle", "audit", "test"] as const;
export type LimitName = (typeof LIMIT_NAMES)[number];
/** Time limits in milliseconds. */
export type Limits = Readonly<Record<LimitName, number>>;

export const AUDIT_RULES = ["exactly-one", "at-most-one", "all", "none", "same-output"] as const;
export type AuditRule = (typeof AUDIT_RULES)[number] | { readonly rows: number | readonly string[] };

/** A regex whose source still holds placeholders. */
export interface RegexTemplate {
  readonly template: string;
  readonly flags: string;
}

export interface Signal extends RegexTemplate, Pick<Pattern, "program" | "severity"> {
  readonly fields?: Readonly<Record<string, RegexTemplate>>;
  readonly needsQuorum: boolean;
}

export function templatesOf(signal: Signal): string[] {
  return [signal, ...Object.values(signal.fields ?? {})].map(({ template }) => template);
}

export interface Ignore extends Pattern {
  readonly reason?: string;
  readonly during?: readonly FaultKind[];
  readonly test?: readonly string[];
}

export interface Audit {
  readonly name: string;
  readonly summary?: string;
  /** A command template or a function. Absent if the system lacks the audit's probe. */
  readonly run?: string | AuditFunction;
  readonly probe?: ProbeName;
  readonly expect: AuditRule;
  readonly when: "eventually" | "always";
  readonly needsQuorum: boolean;
  readonly timeoutMs?: number;
}

export interface Test {
  readonly name: string;
  readonly summary?: string;
  readonly needs: readonly (SignalName | FaultKind)[];
  readonly when?: (state: { readonly cluster: ClusterView }) => boolean;
  readonly ignore: readonly Ignore[];
  readonly audits: readonly Audit[];
  readonly limits: Partial<Limits>;
  /** A test has either this or steps. */
  readonly run?: (context: TestContext) => Promise<void>;
  readonly steps: readonly Test[];
}

export interface List {
  readonly each: string;
  readonly of: "all" | "others";
  readonly join: string;
}

export type Fact = { readonly regex: RegExp } | { readonly run: string };

/** Nodes that are started alike and log alike. */
export interface Role {
  readonly name: string;
  readonly image?: Image;
  readonly start: string;
  readonly env: Readonly<Record<string, string>>;
  readonly logFiles: readonly string[];
  readonly signals: Readonly<Partial<Record<SignalName, Signal>>>;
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
  readonly backend: BackendName;
  readonly roles: readonly Role[];
  /** The nodes that the cluster boots with. */
  readonly members: readonly Member[];
  readonly quorum: Quorum;
  readonly probes: Readonly<Partial<Record<ProbeName, string>>>;
  readonly ohDarn: readonly Pattern[];
  readonly ignore: readonly Ignore[];
  readonly chatter: readonly Pattern[];
  readonly quietMs: number;
  readonly limits: Limits;
  readonly audits: readonly Audit[];
  readonly tests: readonly Test[];
}

export function hasSignal(system: System, name: SignalName): boolean {
  return system.roles.some((role) => role.signals[name]);
}

export function roleOf(system: System, member: Member): Role {
  const role = system.roles.find(({ name }) => name === member.role);
  if (!role) throw new Error(`${member.name} has the unknown role ${member.role}`);
  return role;
}
