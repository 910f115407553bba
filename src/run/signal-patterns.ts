import type { Pattern } from "../log/pattern.js";
import { matches } from "../log/pattern.js";
import type { LogRecord } from "../log/record.js";
import type { SignalName, System } from "../system/model.js";
import { roleOf } from "../system/model.js";
import type { PlacedMember, Placeholders } from "../system/placeholders.js";
import { fillPattern } from "../system/template.js";

/** A system's signals as patterns for particular nodes, each made once. */
export class SignalPatterns {
  private readonly patterns = new Map<string, Pattern>();
  private readonly regexes = new Map<string, RegExp>();

  constructor(
    private readonly system: System,
    private readonly placeholders: Placeholders,
  ) {}

  /** What `node` logs for this signal, about `peer`. Nothing if its role has no such signal. */
  of(name: SignalName, node: PlacedMember, peer?: PlacedMember): Pattern | undefined {
    const signal = roleOf(this.system, node).signals[name];
    if (!signal) return undefined;
    const key = `${name} ${node.name} ${peer?.name}`;
    const known = this.patterns.get(key);
    if (known) return known;
    const { template, flags, program, severity } = signal;
    const source = fillPattern(template, this.placeholders.for(node, peer));
    const regex = this.regexes.get(`${flags}/${source}`) ?? new RegExp(source, flags);
    const pattern = { regex, nodes: [node.name], program, severity };
    this.regexes.set(`${flags}/${source}`, regex);
    this.patterns.set(key, pattern);
    return pattern;
  }

  says(record: LogRecord, name: SignalName, node: PlacedMember, peer?: PlacedMember): boolean {
    const pattern = this.of(name, node, peer);
    return pattern !== undefined && matches(pattern, record);
  }

  /** A fact has changed, and with it perhaps any pattern. */
  forget(): void {
    this.patterns.clear();
    this.regexes.clear();
  }
}
