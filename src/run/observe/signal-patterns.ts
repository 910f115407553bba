import { fillPattern, parseTemplate } from "../../base/template.js";
import type { Pattern } from "../../log/pattern.js";
import { PatternSet } from "../../log/pattern-set.js";
import type { LogRecord } from "../../log/record.js";
import { type Signal, templatesOf } from "../../system/model.js";
import type { SignalName } from "../../system/names.js";
import type { PlacedMember, Placeholders, Surroundings } from "../../system/placeholders.js";
import { UnknownFact } from "../../system/placeholders.js";
import { roleOf, type System } from "../../system/system.js";

export interface Heard<N> {
  readonly signal: SignalName;
  readonly peer: N | undefined;
}

interface Index<N> {
  readonly set: PatternSet;
  /** For each pattern of the set. It counts only from a node of one of these roles. */
  readonly meanings: readonly (Heard<N> & { readonly loggers: readonly string[] })[];
}

const NOTHING: readonly never[] = [];

/** Whether all nodes log a signal in the same words, so that one pattern serves for them all. */
function isSameForAll(signal: Signal): boolean {
  return templatesOf(signal).every((template) =>
    parseTemplate(template).names.every((name) => /^peer($|\.)/.test(name)),
  );
}

/** A system's signals as patterns for particular nodes. */
export class SignalPatterns<N extends PlacedMember> {
  private readonly indexes = new Map<readonly SignalName[], Index<N>>();

  constructor(
    private readonly system: System,
    private readonly placeholders: Placeholders,
    private readonly cluster: Surroundings & { readonly nodes: readonly N[] },
  ) {}

  /** What `node` logs for this signal, about `peer`. Nothing if it logs no such line, or a fact is unknown. */
  of(name: SignalName, node: N, peer?: N): Pattern | undefined {
    const signal = roleOf(this.system, peer ?? node).signals[name];
    if (!signal || (signal.by && !signal.by.roles.includes(node.role))) return undefined;
    try {
      return this.fill(signal, node, peer);
    } catch (error) {
      if (error instanceof UnknownFact) return undefined;
      throw error;
    }
  }

  private fill(signal: Signal, node: N, peer: N | undefined): Pattern {
    const { template, flags, program, severity, level, fields } = signal;
    const regexOf = (text: string, itsFlags: string): RegExp =>
      new RegExp(fillPattern(text, this.placeholders.for(node, peer)), itsFlags);
    const filled =
      fields && Object.entries(fields).map(([path, field]) => [path, regexOf(field.template, field.flags)]);
    return {
      regex: regexOf(template, flags),
      nodes: [node.name],
      program,
      severity,
      level,
      fields: filled && Object.fromEntries(filled),
    };
  }

  /** Which of these signals a record of `node` is, found in one pass however many nodes there are. */
  hear(record: LogRecord, node: N, signals: readonly SignalName[]): readonly Heard<N>[] {
    const { set, meanings } = this.indexes.get(signals) ?? this.index(signals);
    const numbers = set.matching(record);
    if (numbers.length === 0) return NOTHING;
    return numbers
      .flatMap((number) => meanings[number] ?? [])
      .filter(({ loggers, peer }) => loggers.includes(node.role) && peer !== node);
  }

  /** A fact or the membership has changed, and with it perhaps any pattern. */
  forget(): void {
    this.indexes.clear();
  }

  private index(signals: readonly SignalName[]): Index<N> {
    const nodes: readonly N[] = this.cluster.nodes;
    const entries = this.system.roles.flatMap(({ name: role, signals: own }) =>
      signals.flatMap((signal) => {
        const written = own[signal];
        if (!written) return [];
        const isShared = isSameForAll(written);
        const loggers = written.by?.roles ?? [role];
        const peers = written.by ? nodes.filter((node) => node.role === role) : [undefined];
        return nodes
          .filter((node) => loggers.includes(node.role))
          .slice(0, isShared ? 1 : undefined)
          .flatMap((node) =>
            peers.flatMap((peer) => {
              const pattern = this.of(signal, node, peer);
              return pattern
                ? { signal, peer, loggers, pattern: isShared ? { ...pattern, nodes: undefined } : pattern }
                : [];
            }),
          );
      }),
    );
    const index = { set: new PatternSet(entries.map(({ pattern }) => pattern)), meanings: entries };
    this.indexes.set(signals, index);
    return index;
  }
}
