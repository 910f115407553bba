import { escapeRegex } from "./escape-regex.js";

const NO_WORD_BEFORE = String.raw`(?<!\w|\w-)`;
const NO_WORD_AFTER = String.raw`(?!\w|-\w)`;
const NO_NUMBER_BEFORE = String.raw`(?<!\d\.)`;
const NO_NUMBER_AFTER = String.raw`(?!\.\d)`;
const GUARDS = [NO_WORD_BEFORE, NO_WORD_AFTER, NO_NUMBER_BEFORE, NO_NUMBER_AFTER];

// Where the pattern itself joins text to the value, as in `node{index}`, that text is the boundary.
const JOINED_BEFORE = /(?:(?<!\\)[\w-]|\\[.-])$/;
const JOINED_AFTER = /^(?:[\w-]|\\[.-])(?![?*]|\{0)/;

function whole(value: string, before: string, after: string): string {
  let source = escapeRegex(value);
  if (/^\w/.test(value) && !JOINED_BEFORE.test(before)) {
    source = NO_WORD_BEFORE + (/^\d/.test(value) ? NO_NUMBER_BEFORE : "") + source;
  }
  if (/\w$/.test(value) && !JOINED_AFTER.test(after)) {
    source += NO_WORD_AFTER + (/\d$/.test(value) ? NO_NUMBER_AFTER : "");
  }
  // An empty value leaves no guard behind, so a quantifier after it must not reach the text before.
  return /^[?*+{]/.test(after) ? `(?:${source})` : source;
}

/** A regex's source from `texts` with `values` between them, each matching literally and whole. */
export function generateSource(texts: readonly string[], values: readonly string[]): string {
  return texts.reduce(
    (source, text, at) => source + whole(values[at - 1] ?? "", texts[at - 1] ?? "", text) + text,
  );
}

/**
 * A regular expression with values in it, which match literally and whole:
 * with a node called n1, pattern`peer ${node} lost` does not match "peer n10 lost".
 */
export function pattern(texts: TemplateStringsArray, ...values: readonly unknown[]): RegExp {
  return new RegExp(generateSource(texts.raw, values.map(String)));
}

/** A regex's source as its author would know it, without the guards around its values. */
export function readableSource(regex: RegExp): string {
  return GUARDS.reduce((source, guard) => source.replaceAll(guard, ""), regex.source);
}
