import { type AST, RegExpParser } from "@eslint-community/regexpp";

/** A regex as the analyses need it: without groups, captures or greed, none of which changes what matches. */
export type Term =
  | Atom
  | { readonly kind: "sequence"; readonly terms: readonly Term[] }
  | { readonly kind: "choice"; readonly terms: readonly Term[] }
  | { readonly kind: "repeat"; readonly term: Term; readonly min: number; readonly max: number }
  /** `^`, `$`, `\b` or `\B`. */
  | { readonly kind: "edge"; readonly source: string }
  | { readonly kind: "look"; readonly term: Term; readonly behind: boolean; readonly negated: boolean }
  | { readonly kind: "backreference" };

/** Matches one character. */
export interface Atom {
  readonly kind: "atom";
  readonly source: string;
  /** The symbols that its first code unit can be. For ASCII this is exact, and beyond it errs on the wide side. */
  readonly symbols: SymbolSet;
  /** Whether it may match a surrogate pair, and so two code units. */
  readonly mayBePair: boolean;
}

/** One bit for each of 256 symbols: an ASCII character, or the low seven bits of any other code unit. */
export type SymbolSet = bigint;

export const SYMBOLS = 256;
export const ALL_SYMBOLS: SymbolSet = (1n << 256n) - 1n;
export const NOT_ASCII: SymbolSet = (ALL_SYMBOLS >> 128n) << 128n;

function symbolOf(codeUnit: number): number {
  return codeUnit < 128 ? codeUnit : 128 | (codeUnit & 127);
}

export function toSymbols(text: string): Uint8Array {
  const symbols = Buffer.allocUnsafe(text.length);
  for (let at = 0; at < text.length; at++) symbols[at] = symbolOf(text.charCodeAt(at));
  return symbols;
}

export function symbolsIn(text: string): SymbolSet {
  return text.split("").reduce((set, unit) => set | (1n << BigInt(symbolOf(unit.charCodeAt(0)))), 0n);
}

const ASCII = String.fromCharCode(...Array.from({ length: 128 }, (_, code) => code));
const MAX_KNOWN_ATOMS = 10_000;
const atoms = new Map<string, Atom>();

type AtomNode = AST.Character | AST.CharacterSet | AST.CharacterClass;

function isAsciiOnly(node: AST.Node): boolean {
  if (node.type === "Character") return node.value < 128;
  if (node.type === "CharacterClassRange") return node.max.value < 128;
  if (node.type === "CharacterSet") return (node.kind === "digit" || node.kind === "word") && !node.negate;
  return node.type === "CharacterClass" && !node.negate && node.elements.every(isAsciiOnly);
}

function atomOf(node: AtomNode, flags: string): Atom {
  const key = `${flags}/${node.type === "Character" ? node.value : node.raw}`;
  const known = atoms.get(key);
  if (known) return known;
  const isUnicode = flags.includes("u");
  // Out of its context an escape such as `\1` could mean something else, so a character is spelt anew.
  const hex = node.type === "Character" ? node.value.toString(16).padStart(4, "0") : undefined;
  const source = hex === undefined ? node.raw : isUnicode ? `\\u{${hex}}` : `\\u${hex}`;
  // The engine itself says which ASCII characters match.
  let symbols = symbolsIn(ASCII.match(new RegExp(source, `${flags}g`))?.join("") ?? "");
  const folds = flags.includes("i");
  const isOneUnit = node.type === "Character" && node.value <= 0xffff;
  if (isOneUnit && !folds) symbols = symbolsIn(String.fromCharCode(node.value));
  // Under Unicode case folding, the Kelvin sign is a k.
  else if (!isAsciiOnly(node) || (folds && isUnicode)) symbols |= NOT_ASCII;
  const atom: Atom = {
    kind: "atom",
    source,
    symbols,
    mayBePair: isUnicode && !isOneUnit && !isAsciiOnly(node),
  };
  if (atoms.size === MAX_KNOWN_ATOMS) atoms.clear();
  atoms.set(key, atom);
  return atom;
}

function choiceOf(alternatives: readonly AST.Alternative[], flags: string): Term {
  const terms = alternatives.map(({ elements }): Term => {
    const parts = elements.map((element) => termOf(element, flags));
    return {
      kind: "sequence",
      terms: parts.flatMap((part) => (part.kind === "sequence" ? part.terms : part)),
    };
  });
  return terms.length === 1 && terms[0] ? terms[0] : { kind: "choice", terms };
}

function termOf(node: AST.Element, flags: string): Term {
  switch (node.type) {
    case "Group":
    case "CapturingGroup":
      return choiceOf(node.alternatives, flags);
    case "Quantifier": {
      const term = termOf(node.element, flags);
      const only = term.kind === "sequence" && term.terms.length === 1 ? term.terms[0] : undefined;
      return { kind: "repeat", term: only ?? term, min: node.min, max: node.max };
    }
    case "Backreference":
      return { kind: "backreference" };
    case "Assertion":
      if (node.kind !== "lookahead" && node.kind !== "lookbehind") return { kind: "edge", source: node.raw };
      return {
        kind: "look",
        term: choiceOf(node.alternatives, flags),
        behind: node.kind === "lookbehind",
        negated: node.negate,
      };
    default:
      return atomOf(node as AtomNode, flags);
  }
}

/** The flags that bear on what a regex matches. */
export function matchingFlags(regex: RegExp): string {
  return regex.flags.replace(/[dgy]/g, "");
}

/** Nothing for syntax that the analyses do not cover: the `v` flag, inline flags, or extreme nesting. */
export function parseRegex(regex: RegExp): Term | undefined {
  const flags = matchingFlags(regex);
  if (flags.includes("v")) return undefined;
  try {
    const parser = new RegExpParser({ ecmaVersion: 2023 });
    return choiceOf(
      parser.parsePattern(regex.source, undefined, undefined, { unicode: regex.unicode }).alternatives,
      flags,
    );
  } catch {
    return undefined;
  }
}
