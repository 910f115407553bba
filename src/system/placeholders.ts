import type { Placement } from "../backends/backend.js";
import { HarnessError } from "../base/errors.js";
import { suggest } from "../base/spelling.js";
import { fillText, type Lookup, parseTemplate } from "../base/template.js";
import type { AuditTools, List, Member, Vocabulary } from "./model.js";

const OF_A_NODE = ["node", "role", "index", "ip", "port", "dir", "joining"];
const OF_THE_RUN = ["nodes", "here", "syslog"];
/** As in `{n1.ip}`. */
const OF_A_NAMED_NODE = /^([^.]+\d)\.(ip|port|port\..+)$/;
const PEERS: List = { each: "{node}={ip}:{port}", of: "others", join: "," };

export const RESERVED_NAMES: readonly string[] = [...OF_A_NODE, ...OF_THE_RUN, "peers", "peer"];

/** Where a template stands, which decides the placeholders that it can use. */
export type Scope = "build" | "path" | "list" | "launch" | "running" | "peer";

/** The names alone, as a description has them before it is resolved. */
export interface Names {
  readonly ports: readonly string[];
  readonly lists: object;
  readonly settings: object;
  readonly facts: object;
  readonly members: readonly Member[];
  /** For the audits that a tool makes. */
  readonly here?: string;
  readonly tools?: AuditTools;
}

export const NO_NAMES: Names = { ports: [], lists: {}, settings: {}, facts: {}, members: [] };

function namesIn(scope: Scope, { ports, lists, settings, facts }: Names): string[] {
  if (scope === "build") return Object.keys(settings);
  if (scope === "path") return ["node", "index", "dir", "here", ...Object.keys(settings)];
  const own = [...OF_A_NODE, ...ports.map((port) => `port.${port}`)];
  const learnt = Object.keys(facts);
  const names = [...own, ...OF_THE_RUN, ...Object.keys(settings)];
  if (scope !== "list") names.push("peers", ...Object.keys(lists));
  if (scope === "running" || scope === "peer") names.push(...learnt);
  if (scope === "peer") names.push("peer", ...[...own, ...learnt].map((name) => `peer.${name}`));
  return names;
}

/** What is wrong with a template's placeholders. */
export function placeholderProblems(template: string, scope: Scope, names: Names): string[] {
  const known = namesIn(scope, names);
  const isOfNamedNode = (name: string): boolean => {
    const [, node, own = ""] = OF_A_NAMED_NODE.exec(name) ?? [];
    return names.members.some((member) => member.name === node) && known.includes(own);
  };
  return parseTemplate(template)
    .names.filter((name) => !known.includes(name) && !isOfNamedNode(name))
    .map((name) =>
      namesIn("peer", names).includes(name)
        ? `uses {${name}}, which has no value there. ${suggest("", known)}`
        : `uses {${name}}, which is not a placeholder. ${suggest(name, known)} For plain braces, write {{${name}}}.`,
    );
}

export interface PlacedMember extends Member {
  readonly machine: Placement;
}

export interface Surroundings {
  readonly nodes: readonly PlacedMember[];
  readonly syslogAddress: string;
}

export class UnknownFact extends HarnessError {}

/** The values of the placeholders in a running cluster. */
export class Placeholders {
  /** The settings as this boot has drawn them. */
  settings: Readonly<Record<string, string>>;
  private readonly learnt = new Map<string, Record<string, string>>();
  private readonly ofLives = new Map<string, Readonly<Record<string, string>>>();

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly cluster: Surroundings,
  ) {
    this.settings = vocabulary.settings;
  }

  /** Values that hold for a node's present life alone. */
  beginLife(node: Member, values: Readonly<Record<string, string>>): void {
    this.ofLives.set(node.name, values);
  }

  factsOf(node: Member): Readonly<Record<string, string>> {
    return this.learnt.get(node.name) ?? {};
  }

  learn(node: Member, fact: string, value: string): void {
    this.learnt.set(node.name, { ...this.factsOf(node), [fact]: value });
  }

  forgetFacts(node: Member): void {
    this.learnt.delete(node.name);
  }

  portsOf(node: PlacedMember): Record<string, number> {
    return Object.fromEntries(this.vocabulary.ports.map((name, at) => [name, node.machine.ports[at] ?? 0]));
  }

  /** The values as `node` sees them, about `peer`. */
  for(node: PlacedMember, peer?: PlacedMember): Lookup {
    return (name) => {
      if (peer && name === "peer") return peer.name;
      if (peer && name.startsWith("peer.")) return this.value(peer, name.slice("peer.".length));
      return this.value(node, name);
    };
  }

  private value(node: PlacedMember, name: string): string {
    const { ip, ports, dir, here } = node.machine;
    if (name.startsWith("port.")) return String(this.portsOf(node)[name.slice("port.".length)]);
    const [, otherName, ofOther] = OF_A_NAMED_NODE.exec(name) ?? [];
    if (ofOther) {
      const other = this.cluster.nodes.find((member) => member.name === otherName);
      if (!other) throw new HarnessError(`{${name}} has no value, as ${otherName} has left the cluster`);
      return this.value(other, ofOther);
    }
    const builtIn = {
      node: node.name,
      role: node.role,
      joining: false,
      index: node.index,
      ip,
      port: ports[0],
      dir,
      here,
      nodes: this.cluster.nodes.length,
    };
    const values = {
      ...builtIn,
      syslog: this.cluster.syslogAddress,
      ...this.settings,
      ...this.ofLives.get(node.name),
      ...this.factsOf(node),
    };
    if (Object.hasOwn(values, name)) return String(Reflect.get(values, name));
    const list = name === "peers" ? PEERS : this.vocabulary.lists[name];
    if (!list) throw new UnknownFact(`the fact {${name}} of ${node.name} is not known yet`);
    return this.cluster.nodes
      .filter(
        (other) => list.of === "all" || list.of === other.role || (list.of === "others" && other !== node),
      )
      .map((other) => fillText(list.each, this.for(other)))
      .join(list.join);
  }
}
