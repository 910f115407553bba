// Instrumenting only ever inserts, and never a line break, so each line keeps its number.
import { marked } from "./names.js";

export interface Range {
  readonly start: number;
  readonly end: number;
}

/** What goes before a stretch of code and after it, once the number of the file's first counter is known. */
export type Wrapping = (first: number) => readonly [before: string, after: string];

export interface Insertion {
  readonly at: number;
  readonly text: string;
  readonly closes: boolean;
}

export class Insertions {
  private readonly wraps: (Range & { readonly wrapping: Wrapping })[] = [];

  /** Of two around the same stretch, the earlier is the outer. */
  wrap({ start, end }: Range, wrapping: Wrapping): void {
    this.wraps.push({ start, end, wrapping });
  }

  /** In the order in which they stand in the new code. */
  list(first: number): Insertion[] {
    const outsideIn = [...this.wraps]
      .sort((a, b) => a.start - b.start || b.end - a.end)
      .map(({ start, end, wrapping }) => ({ start, end, texts: wrapping(first) }));
    return [
      ...outsideIn.map(({ end, texts }) => ({ at: end, text: texts[1], closes: true })).reverse(),
      ...outsideIn.map(({ start, texts }) => ({ at: start, text: texts[0], closes: false })),
    ]
      .flatMap((one) => (one.text ? { ...one, text: marked(one.text) } : []))
      .sort((a, b) => a.at - b.at);
  }
}

export function insertInto(code: string, insertions: readonly Insertion[]): string {
  const parts = insertions.map(
    ({ at, text }, place) => code.slice(insertions[place - 1]?.at ?? 0, at) + text,
  );
  return parts.join("") + code.slice(insertions.at(-1)?.at ?? 0);
}
