import type { Node } from "estree";
import type { Build, Kind, Site } from "../../../triage/explain/feedback/sites.js";
import { FEEDBACK_FORMAT, widthOf } from "../../../triage/explain/feedback/sites.js";
import type { Range } from "./insertions.js";
import type { Origin } from "./origins.js";
import { rangeOf } from "./syntax.js";

const [MOST_TEXT, MOST_LINE] = [100, 200];

/** An origin with its file's name, or nothing if no site is wanted there. */
export type Locate = (offset: number) => (Omit<Origin, "path"> & { readonly file: string }) | undefined;

function shortened(text: string, most: number): string {
  // Only the start is looked at, or each call of a long chain would read all of it.
  const line = text
    .slice(0, 10 * most)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > most ? `${line.slice(0, most - 1)}…` : line;
}

/** Gives each site of one file its counters. */
export class SiteTable {
  size = 0;
  private check: Range = { start: 0, end: 0 };
  private readonly sites: Site[] = [];
  private readonly sources = new Map<string, { index: number; lines: Record<string, string> }>();

  constructor(
    private readonly code: string,
    private readonly locate: Locate,
  ) {}

  /** Must be told of a check before the sites in it are added. */
  markCheck(check: Node): void {
    const range = rangeOf(check);
    // A long one is likely to have a function in it, which does real work.
    if (range.end - range.start <= MOST_LINE && !this.isInCheck(range)) this.check = range;
  }

  private isInCheck({ start, end }: Range): boolean {
    return start >= this.check.start && end <= this.check.end;
  }

  /** Returns the number of its first counter within the file, unless no site is wanted there. */
  add(kind: Kind, subject: Node, against?: readonly string[]): number | undefined {
    const { start, end } = rangeOf(subject);
    // In a chain of calls over several lines, each has the line of its own name.
    const named = subject.type === "CallExpression" && subject.callee.type === "MemberExpression";
    const origin = this.locate(named ? rangeOf(subject.callee).end - 1 : start);
    if (!origin) return undefined;
    const { file, line } = origin;
    const text = shortened(this.code.slice(start, end), MOST_TEXT);
    const source = this.sources.get(file) ?? { index: this.sources.size, lines: {} };
    this.sources.set(file, source);
    source.lines[line] ??= shortened(origin.text ?? text, MOST_LINE);
    const site = {
      kind,
      source: source.index,
      line,
      text,
      against,
      isCheck: this.isInCheck({ start, end }) || undefined,
    };
    this.sites.push(site);
    this.size += widthOf(site);
    return this.size - widthOf(site);
  }

  get build(): Build {
    const sources = [...this.sources].map(([file, { lines }]) => ({ file, lines }));
    return { format: FEEDBACK_FORMAT, sources, sites: this.sites };
  }
}
