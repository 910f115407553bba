// From what one step read in several runs to masks for what varies.
import { diffArrays } from "diff";
import { HIDDEN, withoutLineEnd } from "../bytes.js";
import { lineMasks } from "./line-masks.js";
import { literal } from "./tokens.js";

const MAX_EDITS = 200;
const MAX_BYTE_RUNS = 16;
/** A line that comes and goes is dropped only if it can be known by so many letters. */
const LEAST_LETTERS = 6;

/** A mask as a user would write it, with no scope yet. */
export type WrittenMask =
  | { readonly pattern: string; readonly lines?: string }
  | { readonly drop: string }
  | { readonly bytes: string };

export interface MaskCandidate {
  readonly mask: WrittenMask;
  readonly seen: readonly string[];
  /** It would match far more than it was made for, unless it is held to its step. */
  readonly isBare: boolean;
}

function isBinary(text: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what text does not hold
  return /[\x00\x05-\x08\x0e\x10-\x1a]/.test(text);
}

/** For binary answers of one length: the places that vary. Neighbours that agree by chance are taken in. */
function byteMasks(texts: readonly string[]): MaskCandidate[] {
  const [first = ""] = texts;
  if (texts.some(({ length }) => length !== first.length)) return [];
  const flags = [...first].map((char, at) => (texts.every((text) => text[at] === char) ? "=" : "x")).join("");
  const runs = [...flags.matchAll(/x(?:=?x)*/g)];
  return (runs.length > MAX_BYTE_RUNS ? [] : runs).map(({ 0: { length }, index }) => ({
    mask: { bytes: `${index === 0 ? "^" : `(?<=^.{${index}})`}.{${length}}` },
    seen: [...new Set(texts.map((text) => text.slice(index, index + length)))],
    isBare: true,
  }));
}

function outline(line: string): string {
  return literal(withoutLineEnd(line)).replace(/(\\x..)|\d+/g, (_, byte?: string) => byte ?? "\\d+");
}

/** The outlines of the lines that some runs have and others lack. */
function strayLines([first = [], ...others]: readonly (readonly string[])[]): Set<string> {
  const strays = others.flatMap((lines) =>
    lines.length === first.length
      ? []
      : (diffArrays(first.map(outline), lines.map(outline), { maxEditLength: MAX_EDITS }) ?? []).flatMap(
          ({ added, removed, value }, at, all) => {
            const isReplaced = [all[at - 1], all[at + 1]].some((next) => next?.added || next?.removed);
            return (added || removed) && !isReplaced ? value : [];
          },
        ),
  );
  const isTelling = (source: string): boolean =>
    (source.replace(/\\./g, "").match(/[A-Za-z]/g)?.length ?? 0) >= LEAST_LETTERS;
  // To drop what every run has some of, such as the items of a list, would let an empty list pass.
  const outlines = [first, ...others].map((lines) => new Set(lines.map(outline)));
  return new Set(strays.filter((source) => isTelling(source) && !outlines.every((all) => all.has(source))));
}

export function isShuffled(runs: readonly (readonly string[])[]): boolean {
  const count = (order: (lines: readonly string[]) => readonly string[]): number =>
    new Set(runs.map((lines) => order(lines).join(""))).size;
  return count((lines) => lines) > 1 && count((lines) => lines.toSorted()) === 1;
}

/** Whether a line ends in the length of the next, whose own length may be another next time. */
function isLengthOf(forms: readonly string[], next: readonly string[], now: number): boolean {
  const fits = forms.every((form, at) =>
    [0, 1, 2].includes(Number(/(?<!\d)\d{1,9}$/.exec(form)?.[0]) - (next[at]?.length ?? 0)),
  );
  return (
    fits &&
    new Set(next).size > 1 &&
    (lineMasks(next, now) ?? []).some(({ pattern }) => /\+(\$|\(\?=.*\))?$/.test(pattern))
  );
}

/** `runs` are masked lines. The slow run's count only where it differs from the others in numbers alone. */
export function readMasks(
  runs: readonly (readonly string[])[],
  slow: readonly string[] | undefined,
  now: number,
): MaskCandidate[] {
  const texts = runs.map((lines) => lines.join(""));
  if (texts.some(isBinary) && !texts.some((text) => text.includes(HIDDEN)))
    return byteMasks([
      ...texts,
      ...[slow?.join("") ?? []].flat().filter(({ length }) => length === texts[0]?.length),
    ]);
  const strays = strayLines(runs);
  const drops = [...strays].map((source) => ({ mask: { drop: `^${source}$` }, seen: [], isBare: false }));
  const steady = (lines: readonly string[]): string[] =>
    lines.filter((line) => strays.size === 0 || !strays.has(outline(line))).map(withoutLineEnd);
  const [first = [], ...others] = runs.map(steady);
  // Hiding each item of a list that comes in any order would hide the list.
  if (others.some(({ length }) => length !== first.length) || isShuffled([first, ...others])) return drops;
  const late = slow && steady(slow);
  const formsAt = (at: number): string[] => {
    const forms = [first, ...others].map((lines) => lines[at] ?? "");
    const form = late?.length === first.length ? late[at] : undefined;
    return form !== undefined && outline(form) === outline(forms[0] ?? "") ? [...forms, form] : forms;
  };
  const tokens = first.flatMap((_, at) => {
    const isLength =
      at + 1 < first.length && isLengthOf(formsAt(at).slice(0, runs.length), formsAt(at + 1), now);
    return lineMasks(formsAt(at), now, isLength) ?? [];
  });
  return [
    ...drops,
    ...tokens.map(({ pattern, lines, seen, isBare }) => ({
      mask: { pattern, ...(lines && { lines }) },
      seen,
      isBare,
    })),
  ];
}
