import type { Cluster } from "../cluster/cluster.js";
import type { Topology } from "../cluster/cluster-view.js";
import type { Node, NodeAction } from "../cluster/node.js";
import { matches } from "../log/pattern.js";
import type { LogRecord } from "../log/record.js";
import type { System } from "../system/model.js";
import type { Placeholders } from "../system/placeholders.js";
import { Acquaintance } from "./acquaintance.js";
import type { SignalPatterns } from "./signal-patterns.js";

const MAX_BACKLOG = 100_000;

export interface ObservedParts {
  readonly system: System;
  readonly cluster: Cluster;
  readonly topology: Topology<Node>;
  readonly placeholders: Placeholders;
  readonly patterns: SignalPatterns;
}

/** What the controller knows of the system from its log: who is ready, who leads, whether it is at rest. */
export class Observations {
  readonly acquaintance = new Acquaintance();
  /** The last node to take over, while that life of it lasts. */
  leader: string | undefined;
  /** Whether the leader's life has ended and nobody has taken over since. */
  leaderIsDue = false;
  /** Whether the `settled` line has followed the last action, with no `busy` line after it. */
  saysSettled = false;
  /** When the last line came that is not chatter, on the monotonic clock. */
  lastLineAt = 0;
  /** Whether anything was done to the cluster since it last settled. */
  stirred = false;
  /** The nodes that were started or resumed since then. */
  readonly waking = new Set<string>();
  private readonly readyLives = new Map<string, number>();
  /** Lines that wait for facts, which the patterns need before they can be read. */
  private backlog: LogRecord[] = [];

  constructor(private readonly parts: ObservedParts) {
    parts.cluster.store.subscribe((record) => this.read(record));
    parts.cluster.on("action", (node, action) => this.acted(node, action));
  }

  isReady(node: Node): boolean {
    return this.readyLives.get(node.name) === node.life;
  }

  missingFacts(node: Node): string[] {
    const known = this.parts.placeholders.factsOf(node);
    return Object.keys(this.parts.system.facts).filter((fact) => !Object.hasOwn(known, fact));
  }

  learn(node: Node, fact: string, value: string): void {
    const { placeholders, patterns } = this.parts;
    if (placeholders.factsOf(node)[fact] === value) return;
    placeholders.learn(node, fact, value);
    patterns.forget();
    if (this.lacksFacts()) return;
    for (const record of this.backlog.splice(0)) this.readSignals(record);
  }

  settled(): void {
    this.stirred = false;
    this.waking.clear();
  }

  /** The cluster is about to boot with empty folders. */
  forgetAll(): void {
    this.parts.placeholders.forgetFacts();
    this.parts.patterns.forget();
    this.backlog = [];
    this.leader = undefined;
  }

  private lacksFacts(): boolean {
    const { system, cluster } = this.parts;
    return (
      Object.keys(system.facts).length > 0 && cluster.nodes.some((node) => this.missingFacts(node).length > 0)
    );
  }

  private acted(node: Node, action: NodeAction): void {
    this.stirred = true;
    if (action === "start" || action === "resume") this.waking.add(node.name);
    this.saysSettled = false;
    if (action === "start") this.acquaintance.forget(node.name);
    if (["start", "stop", "crash"].includes(action) && this.leader === node.name) {
      this.leader = undefined;
      this.leaderIsDue = true;
    }
  }

  private read(record: LogRecord): void {
    const { system, cluster, patterns } = this.parts;
    if (!system.chatter.some((pattern) => matches(pattern, record))) this.lastLineAt = performance.now();
    const node = cluster.named(record.node);
    if (!node || record.life !== node.life) return;
    if (!this.isReady(node) && patterns.says(record, "ready", node))
      this.readyLives.set(node.name, node.life);
    for (const [name, fact] of Object.entries(system.facts)) {
      const value = "regex" in fact ? fact.regex.exec(record.message)?.[1] : undefined;
      if (value !== undefined) this.learn(node, name, value);
    }
    if (!this.lacksFacts()) this.readSignals(record);
    else if (this.backlog.length < MAX_BACKLOG) this.backlog.push(record);
  }

  private readSignals(record: LogRecord): void {
    const { cluster, patterns } = this.parts;
    const node = cluster.named(record.node);
    if (!node || record.life !== node.life) return;
    if (patterns.says(record, "busy", node)) this.saysSettled = false;
    else if (patterns.says(record, "settled", node)) this.saysSettled = true;
    if (patterns.says(record, "leader", node) && !node.leaving) this.claimedBy(node);
    for (const peer of cluster.nodes.filter((other) => other !== node)) {
      const pair = { observer: node.name, peer: peer.name };
      if (patterns.says(record, "peerLost", node, peer)) this.acquaintance.hear(pair, "lost");
      else if (patterns.says(record, "peerUp", node, peer)) this.acquaintance.hear(pair, "up");
    }
  }

  /** When a side without quorum has a leader too, the log does not tell which of them stays after the heal. */
  private claimedBy(node: Node): void {
    const { system, topology } = this.parts;
    const [main, ...others] = topology.sides;
    const isContested = others.length > 0 && (system.quorum === "none" || !main?.includes(node));
    this.leader = isContested ? undefined : node.name;
    this.leaderIsDue = false;
  }
}
