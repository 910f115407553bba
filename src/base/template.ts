import { generateSource } from "./generated-pattern.js";
import { quote, quotingAfter } from "./shell-words.js";

// Not placeholders: a quantifier `\d{3}`, `${VAR}`, curl's `%{code}`, `\{a}`, `\p{L}`. `{{a}}` gives `{a}`.
const PLACEHOLDER = /\{\{([A-Za-z][\w.-]*)\}\}|(?<![$%\\]|\\[pPu])\{([A-Za-z][\w.-]*)\}/g;

/** The placeholders' names, and the texts around them: always one text more than names. */
export interface Template {
  readonly texts: readonly string[];
  readonly names: readonly string[];
}

export type Lookup = (name: string) => string;

export function parseTemplate(template: string): Template {
  const texts: string[] = [];
  const names: string[] = [];
  let text = "";
  let at = 0;
  for (const { 0: whole, 1: escaped, 2: name, index } of template.matchAll(PLACEHOLDER)) {
    text += template.slice(at, index) + (escaped ? `{${escaped}}` : "");
    at = index + whole.length;
    if (!name) continue;
    texts.push(text);
    names.push(name);
    text = "";
  }
  return { texts: [...texts, text + template.slice(at)], names };
}

function fill(template: string, value: (name: string, before: string) => string): string {
  const { texts, names } = parseTemplate(template);
  return texts.reduce((filled, text, at) => filled + value(names[at - 1] ?? "", filled) + text);
}

export function fillText(template: string, lookup: Lookup): string {
  return fill(template, lookup);
}

/** A shell line in which each value is plain text, whether it stands inside quotes or not. */
export function fillCommand(template: string, lookup: Lookup): string {
  return fill(template, (name, before) => quote(lookup(name), quotingAfter(before)));
}

/** A regex's source in which each value matches literally and whole. */
export function fillPattern(template: string, lookup: Lookup): string {
  const { texts, names } = parseTemplate(template);
  return generateSource(texts, names.map(lookup));
}
