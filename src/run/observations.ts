import type { Cluster } from "../cluster/cluster.js";
import type { Topology } from "../cluster/cluster-view.js";
import type { Node, NodeAction } from "../cluster/node.js";
import { PatternSet } from "../log/pattern-set.js";
import type { LogRecord } from "../log/record.js";
import { BoundedRegex } from "../log/regex/bounded.js";
import type { SignalName, System } from "../system/model.js";
import type { Placeholders } from "../system/placeholders.js";
import { Acquaintance } from "./acquaintance.js";
import { Leadership } from "./leadership.js";
import type { SignalPatterns } from "./signal-patterns.js";

const MAX_BACKLOG = 100_000;
const READY: readonly SignalName[] = ["ready"];
const OTHER_SIGNALS: readonly SignalName[] = ["peerUp", "peerLost", "leader", "settled", "busy"];

export interface ObservedParts {
  readonly system: System;
  readonly cluster: Cluster;
  readonly topology: Topology<Node>;
  readonly placeholders: Placeholders;
  readonly patterns: SignalPatterns<Node>;
}

/** What the controller knows of the system from its log: who is ready, who leads, whether it is at rest. */
export class Observations {
  readonly acquaintance = new Acquaintance();
  readonly leadership = new Leadership();
  /** Whether the `settled` line has followed the last action, with no `busy` line after it. */
  saysSettled = false;
  /** When the last line came that is not chatter, on the monotonic clock. */
  lastLineAt = 0;
  /** Whether anything was done to the cluster since it last settled. */
  stirred = false;
  /** The nodes that were started, resumed or reconnected since then. */
  readonly waking = new Set<string>();
  private readonly readyLives = new Map<string, number>();
  /** Lines that wait for facts, which the patterns need before they can be read. */
  private backlog: LogRecord[] = [];

  private lacksFacts = false;
  private readonly chatter: PatternSet;
  private readonly facts: readonly { readonly name: string; readonly regex: RegExp }[];
  private readonly factLines: PatternSet;

  constructor(private readonly parts: ObservedParts) {
    this.chatter = new PatternSet(parts.system.chatter);
    this.facts = Object.entries(parts.system.facts).flatMap(([name, fact]) =>
      "regex" in fact ? { name, ...fact } : [],
    );
    this.factLines = new PatternSet(this.facts);
    parts.cluster.on("membership", () => this.reconsider());
    parts.cluster.store.subscribe((record) => this.read(record));
    parts.cluster.on("action", (node, action) => this.acted(node, action));
  }

  isReady(node: Node): boolean {
    return this.readyLives.get(node.name) === node.life;
  }

  isChatter(record: LogRecord): boolean {
    return this.chatter.matching(record).length > 0;
  }

  missingFacts(node: Node): string[] {
    const known = this.parts.placeholders.factsOf(node);
    return Object.keys(this.parts.system.facts).filter((fact) => !Object.hasOwn(known, fact));
  }

  learn(node: Node, fact: string, value: string): void {
    const { placeholders } = this.parts;
    if (placeholders.factsOf(node)[fact] === value) return;
    placeholders.learn(node, fact, value);
    this.reconsider();
  }

  settled(): void {
    this.stirred = false;
    this.waking.clear();
  }

  /** The cluster is about to boot with empty folders. */
  forgetAll(): void {
    this.parts.placeholders.forgetFacts();
    this.backlog = [];
    this.reconsider();
    this.leadership.settleOn(undefined);
  }

  private reconsider(): void {
    const { cluster, patterns } = this.parts;
    patterns.forget();
    this.lacksFacts = cluster.nodes.some((node) => this.missingFacts(node).length > 0);
    for (const record of this.lacksFacts ? [] : this.backlog.splice(0)) {
      const node = this.livingAuthor(record);
      if (node) this.readSignals(record, node);
    }
  }

  private livingAuthor(record: LogRecord): Node | undefined {
    const node = this.parts.cluster.named(record.node);
    return node?.life === record.life ? node : undefined;
  }

  private acted(node: Node, action: NodeAction): void {
    this.stirred = true;
    if (["start", "resume", "heal"].includes(action)) this.waking.add(node.name);
    this.saysSettled = false;
    if (action === "start") this.acquaintance.forget(node.name);
    if (["start", "stop", "crash"].includes(action)) this.leadership.lifeEnded(node.name);
  }

  private read(record: LogRecord): void {
    if (!this.isChatter(record)) this.lastLineAt = performance.now();
    const node = this.livingAuthor(record);
    if (!node) return;
    if (!this.isReady(node) && this.parts.patterns.hear(record, node, READY).length > 0)
      this.readyLives.set(node.name, node.life);
    for (const number of this.factLines.matching(record)) {
      const fact = this.facts[number];
      const value = fact && BoundedRegex.of(fact.regex).capture(record.message);
      if (fact && value !== undefined) this.learn(node, fact.name, value);
    }
    if (!this.lacksFacts) this.readSignals(record, node);
    else if (this.backlog.length < MAX_BACKLOG) this.backlog.push(record);
  }

  private readSignals(record: LogRecord, node: Node): void {
    const heard = this.parts.patterns.hear(record, node, OTHER_SIGNALS);
    if (heard.length === 0) return;
    // In this order, so that of two that one line matches, `peerLost` and `busy` have the last word.
    for (const name of OTHER_SIGNALS) {
      for (const { peer } of heard.filter(({ signal }) => signal === name)) {
        if (peer)
          this.acquaintance.hear({ observer: node.name, peer: peer.name }, name === "peerUp" ? "up" : "lost");
        else if (name !== "leader") this.saysSettled = name === "settled";
        else if (!node.leaving) this.claimedBy(node);
      }
    }
  }

  private claimedBy(node: Node): void {
    const { sides } = this.parts.topology;
    // A line can come before the controller has marked its node as up.
    const side = sides.find((nodes) => nodes.includes(node)) ?? sides[0] ?? [];
    const reaches = (other: string): boolean =>
      other === node.name || side.some(({ name }) => name === other);
    this.leadership.claim(node.name, sides.indexOf(side) <= 0, reaches);
  }
}
