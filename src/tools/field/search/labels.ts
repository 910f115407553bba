// How a choice's values are named outside the process that has them.
import { inspect } from "node:util";

export type Label = string | number | boolean | null;

const MOST_CHARS = 200;

function labelOf(value: unknown): Label {
  if (value === null || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value) && !Object.is(value, -0)) return value;
  const text = typeof value === "string" ? value : inspect(value, { breakLength: Number.POSITIVE_INFINITY });
  return text.length > MOST_CHARS ? `${text.slice(0, MOST_CHARS)}...` : text;
}

/** What JSON can hold stands for itself, and all else as Node prints it. No two are the same. */
export function labelsOf(values: readonly unknown[]): Label[] {
  const taken = new Set<Label>();
  return Array.from(values, (value, at) => {
    let label = labelOf(value);
    while (taken.has(label)) label = `${label} #${at + 1}`;
    taken.add(label);
    return label;
  });
}
