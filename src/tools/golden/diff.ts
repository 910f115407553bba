import { diffArrays } from "diff";
import { visible } from "./bytes.js";

const CONTEXT_LINES = 2;
const MAX_EDITS = 400;
const MAX_ROWS = 40;
const MAX_LINE_BYTES = 240;
/** Of a line that is too long to show, so much comes before its first difference. */
const LEAD_BYTES = 40;

export interface Row {
  readonly sign: " " | "-" | "+";
  readonly text: string;
}

export function commonStart(a: ArrayLike<string>, b: ArrayLike<string>): number {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return same;
}

/** The edits that make one list of lines into another. Of lists that have little in common, all that follows the first difference. */
export function rowsOf(old: readonly string[], now: readonly string[]): Row[] {
  const same = commonStart(old, now);
  const [gone, come] = [old.slice(same), now.slice(same)];
  const signed = (sign: Row["sign"], texts: readonly string[]): Row[] =>
    texts.map((text) => ({ sign, text }));
  const edits = diffArrays(gone, come, { maxEditLength: MAX_EDITS })?.flatMap(({ added, removed, value }) =>
    signed(added ? "+" : removed ? "-" : " ", value),
  );
  const few = MAX_ROWS / 2;
  return [
    ...signed(" ", old.slice(0, same)),
    ...(edits ?? [...signed("-", gone.slice(0, few)), ...signed("+", come.slice(0, few))]),
  ];
}

function shown({ sign, text }: Row, others: readonly Row[]): string {
  if (text.length <= MAX_LINE_BYTES) return `${sign} ${visible(text)}`;
  const rivals = others.filter((other) => sign !== " " && other.sign !== " " && other.sign !== sign);
  const from = Math.max(0, ...rivals.map((other) => commonStart(text, other.text) - LEAD_BYTES));
  const to = from + MAX_LINE_BYTES;
  return `${sign} ${from ? `«${from} bytes»` : ""}${visible(text.slice(from, to))}${to < text.length ? `«${text.length - to} more»` : ""}`;
}

/** The lines that differ, with a few around them and every byte visible. `-` is the first list's, `+` the second's. */
export function showDiff(old: readonly string[], now: readonly string[]): string[] {
  const rows = rowsOf(old, now);
  const isNear = (at: number): boolean =>
    rows.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(({ sign }) => sign !== " ");
  const near = rows.flatMap((row, at) => (isNear(at) ? { row, at } : []));
  const chosen = near.slice(0, MAX_ROWS);
  const all = chosen.map(({ row }) => row);
  const lines = chosen.flatMap(({ row, at }, place) => [
    ...(place > 0 && chosen[place - 1]?.at !== at - 1 ? ["  ..."] : []),
    shown(row, all),
  ]);
  return near.length >= MAX_ROWS ? [...lines, "  ... (the rest is not shown)"] : lines;
}
