// From the forms that one line took in several runs to masks for the tokens that vary.
import { HIDDEN } from "../bytes.js";
import { literal, shapeOf, showsClock, TOKENIZERS } from "./tokens.js";

const [MAX_LINE_BYTES, MAX_VARYING_TOKENS] = [4096, 32];
const LEADING_WORDS = /^ *[!-~]+ +[!-~]+ |^[ -~]*/;
const MAX_LEAD_BYTES = 40;

export interface TokenMask {
  readonly pattern: string;
  readonly lines?: string;
  /** What the token was seen to be. */
  readonly seen: readonly string[];
  /** The line has no fixed word to know it by. */
  readonly isBare: boolean;
}

/** The token at each place of a line, in each of its forms. */
function columnsOf(forms: readonly string[]): string[][] | undefined {
  for (const tokenize of TOKENIZERS) {
    const rows = forms.map(tokenize);
    const [first = []] = rows;
    if (rows.some(({ length }) => length !== first.length)) continue;
    const columns = first.map((_, at) => rows.map((row) => row[at] ?? ""));
    // Punctuation that varies is part of a longer token.
    const isCut = columns.some(
      (column) => new Set(column).size > 1 && column.some((token) => /^[^A-Za-z\d]$/.test(token)),
    );
    if (!isCut || tokenize === TOKENIZERS.at(-1)) return columns;
  }
  return undefined;
}

/**
 * A mask for each token that varies among these forms of a line, or that shows the clock. Nothing, if the forms
 * differ in some other way. With `isLength`, the line's number is the length of something that varies.
 */
export function lineMasks(forms: readonly string[], now: number, isLength = false): TokenMask[] | undefined {
  const [first = ""] = forms;
  if (forms.some(({ length }) => length > MAX_LINE_BYTES)) return new Set(forms).size === 1 ? [] : undefined;
  const columns = columnsOf(forms);
  if (!columns) return undefined;
  const lastNumber = columns.findLastIndex(([token = ""]) => /^\d+$/.test(token));
  const varies = columns.map(
    (column, at) =>
      new Set(column).size > 1 || showsClock(column[0] ?? "", now) || (isLength && at === lastNumber),
  );
  if (varies.filter(Boolean).length > MAX_VARYING_TOKENS) return undefined;
  const shapes = columns.map((column, at) => (varies[at] ? shapeOf(column, now) : literal(column[0] ?? "")));
  if (shapes.includes(undefined)) return undefined;
  const tokens = columns.map(([token = ""]) => token);
  const offsetOf = (at: number): number => tokens.slice(0, at).join("").length;
  const fixedStart = tokens.slice(0, varies.indexOf(true)).join("").split(HIDDEN)[0] ?? "";
  const lead = LEADING_WORDS.exec(fixedStart)?.[0].slice(0, MAX_LEAD_BYTES) ?? "";
  const isBare = !tokens.some((token, at) => !varies[at] && /[A-Za-z]{2}/.test(token));
  return columns.flatMap((column, at) => {
    if (!varies[at]) return [];
    // With no fixed words before it, those after it have to do.
    const after = /[A-Za-z]/.test(lead)
      ? ""
      : `(?=${shapes.slice(at + 1, at + 5).join("")}${at + 5 >= shapes.length ? "$" : ""})`;
    const patternFrom = (from: number): string =>
      `${at === 0 ? "^" : `(?<=${from === 0 ? "^" : ""}${shapes.slice(from, at).join("")})`}${shapes[at]}${after.replace("(?=$)", () => "$")}`;
    // As little of what stands before it as singles it out, but at least a word.
    let from = Math.max(0, at - 2);
    const isAmbiguous = (): boolean =>
      [...first.matchAll(new RegExp(patternFrom(from), "g"))].some(({ index }) => index !== offsetOf(at));
    while (
      from > 0 &&
      (!tokens.slice(from, at).some((token, place) => !varies[from + place] && /\w/.test(token)) ||
        isAmbiguous())
    )
      from--;
    const lines = lead && from > 0 ? `^${literal(lead)}` : undefined;
    return { pattern: patternFrom(from), lines, seen: [...new Set(column)], isBare };
  });
}
