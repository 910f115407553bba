// From a line to the patterns that could stand for its kind.
import { escapeRegex } from "../../base/escape-regex.js";
import { generateSource } from "../../base/generated-pattern.js";
import { gistOf } from "./message-template.js";

/** A node, with all the names by which a line may call it. */
interface Subject {
  readonly names: Readonly<Record<string, string>>;
}

const READ_CHARS = 1000;
const MOST_PHRASE_CHARS = 200;
// While a line is worked on, one private character stands for each part that is no text.
const [NUMBER, WORD, FIRST_NAME] = ["\ue000", "\ue001", 0xe002];
const GAP = "\uf8fe";
const BLANKS: Readonly<Record<string, string>> = { [NUMBER]: "\\d+", [WORD]: "\\S+", [GAP]: ".*" };
/** Right after one of these, a brace would open no placeholder. */
const BEFORE_NO_PLACEHOLDER = /(%|\\[$\\]|\\\\[pPu])(?=\{peer)/g;
const PRIVATE = /[\ue000-\uf8ff]/g;
const BLANK_RUN = /[\ue000\ue001](?:[.:/+-]+[\ue000\ue001])+/g;
/** What a file cannot hold as it is, or a terminal would act on. */
const UNWRITABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\ufffd]/gu;
const STAMP = /^(?:(?![[(][^\])]*\p{L})[^\p{L}\ue002-\uf8ff])+/u;
/** A severity in a header, which says nothing about the kind of line. */
const LEVEL =
  /^(?:[A-Z](?= \|)|(?:INFO?|WA?RN(?:ING)?|ERR(?:OR)?|FATAL|FTL|CRIT(?:ICAL)?|SEVERE|DBG|DEBUG|NOTICE|LOG)\b(?!: *$)|(?:info|notice|warn(?:ing)?)(?=[:\]]))/;
/** What else a header has: a time zone, and the name of a thread, a class or a source file. */
const HEADER_PARTS = [
  /^(?:UTC|GMT|[A-Z]{1,2}[ECSD]T)(?= [[\ue000\ue001])/,
  /^\[(?:[^[\]]|\[(?:[^[\]]|\[[^[\]]*\])*\])*\]/,
  /^\((?:[\w$@:#./\ue000\ue001-]+)\)(?= )/,
  /^(?:[\w$\ue000\ue001]+(?:[./][\w$\ue000\ue001]+)+|(?:[A-Z][a-z]+){2}[\w$]*)(?<!Exception|Error)(?:[:@]\ue000)?(?= ?[:\]|] | - | +\[)/,
];
const MESSAGE_KEY = /"(?:msg|message)": ?"|\bmsg="?/;
const FIELD = /"[\w.-]+": ?"?[^",]*[\ue002-\uf8fe]/;
const CLAUSE_END = /: |[,;]| [([-]/g;
const LOOSE_END = /[^\p{L}\ue002-\uf8ff]*[\ue000\ue001][^\p{L}\ue002-\uf8ff]*$|[\s.:,;-]+$/u;

/** Sure names first. A port or a small number may be a node's by chance, and counts only in a line with no other. */
const NAMINGS: readonly RegExp[] = [/^(?!port|index$)/, /^port/, /^index$/];

function wholly(value: string): RegExp {
  return new RegExp(generateSource(["", ""], [value]), "g");
}

/** Whether a line names any of these nodes beyond doubt. */
export function mentions(message: string, subjects: readonly Subject[]): boolean {
  return subjects.some(({ names }) =>
    Object.entries(names).some(
      ([name, value]) => name !== "index" && message.includes(value) && wholly(value).test(message),
    ),
  );
}

function blanked(text: string): string {
  return text
    .replace(UNWRITABLE, (char) => (char === "\t" ? char : "\uf8ff"))
    .replace(/\w+(?:-\w+)*/g, (word) => (/^\d+$/.test(word) ? NUMBER : gistOf(word) === word ? word : WORD))
    .replace(BLANK_RUN, WORD);
}

const NAME_MARK = /[\ue002-\uf8fe]/;

function withoutHeader(text: string): string {
  const key = MESSAGE_KEY.exec(text);
  if (key && !NAME_MARK.test(text.slice(0, key.index))) return text.slice(key.index + key[0].length);
  const rest = text.replace(STAMP, "");
  const [part] = [LEVEL, ...HEADER_PARTS].flatMap((regex) => regex.exec(rest)?.[0] ?? []);
  // A line may be all header, or name its peer only there.
  const after = rest.slice(part?.length);
  const isDispensable = part && wordCount(after) > 0 && (NAME_MARK.test(after) || !NAME_MARK.test(part));
  return isDispensable ? withoutHeader(after) : rest;
}

/** For a line of JSON that names a node in a field of its own: its message, and that field. */
function aboutField(text: string): string[] {
  const end = text.search(/(?<!\\)"[,}]/);
  const field =
    end > 0 && !NAME_MARK.test(text.slice(0, end)) ? FIELD.exec(text.slice(end + 1))?.[0] : undefined;
  return field ? [`${text.slice(0, end)}${GAP}${field}`] : [];
}

function sourceOf(text: string, placeholders: readonly string[]): string {
  return escapeRegex(text)
    .replace(/[ \t]{2,}|\t/g, "\\s+")
    .replace(PRIVATE, (char) => BLANKS[char] ?? placeholders[char.charCodeAt(0) - FIRST_NAME] ?? "\\W+")
    .replace(BEFORE_NO_PLACEHOLDER, "(?:$1)");
}

/** The text up to the end of each clause, shortest first, and then all of it. */
function beginnings(text: string): string[] {
  const cut =
    text.length > MOST_PHRASE_CHARS
      ? text.slice(0, MOST_PHRASE_CHARS).replace(/\p{L}*[\ud800-\udbff]?$/u, "")
      : text;
  const ends = [...cut.matchAll(CLAUSE_END)].map(({ index }) => index);
  // A single word, such as ERROR, would stand for too much without what follows it.
  const trimmed = (part: string): string => (wordCount(part) > 1 ? part.replace(LOOSE_END, "") : part);
  return [...new Set([...ends, cut.length].map((end) => trimmed(cut.slice(0, end))))];
}

function wordCount(text: string): number {
  return text.match(/\p{L}{2,}/gu)?.length ?? 0;
}

function readable(message: string): string {
  return message.slice(0, READ_CHARS).replace(PRIVATE, "\ufffd");
}

/** Patterns for a line, from the widest to the narrowest. Each has so many words, unless the line has fewer. */
export function phrasesOf(message: string, leastWords = 2): string[] {
  const text = blanked(readable(message));
  const body = withoutHeader(text);
  // The message of a line of JSON says its kind, unless it is very short.
  const [own = ""] = MESSAGE_KEY.test(text) ? body.split(/(?<!\\)"[,} ]/) : [];
  const all = beginnings(wordCount(own) >= Math.min(leastWords, 3) ? own : body);
  const long = all.filter((text, at) => wordCount(text) >= (at === all.length - 1 ? 1 : leastWords));
  return long.map((text) => sourceOf(text, []));
}

/** A pattern for all of a line but its time, for one whose own words say too little. */
export function wholePhrase(message: string): string {
  const text = blanked(readable(message)).replace(STAMP, "").trimEnd();
  return text.length > MOST_PHRASE_CHARS
    ? sourceOf(beginnings(text).at(-1) ?? "", [])
    : `${sourceOf(text, [])}\\s*$`;
}

/** As `phrasesOf`, with placeholders where the line names this peer. Nothing, if it does not. */
export function phrasesAbout(message: string, { names }: Subject): string[] {
  const text = readable(message);
  for (const naming of NAMINGS) {
    const used = Object.entries(names).filter(
      ([name, value]) => naming.test(name) && wholly(value).test(text),
    );
    const placeholders = used.map(([name]) => (name === "node" ? "{peer}" : `{peer.${name}}`));
    // A small number is a name only beside a word, and not in a time.
    const regexOf = (name: string, value: string): RegExp =>
      name === "index" ? new RegExp(`(?<=\\p{L}[ =#]?)${value}(?![\\w.:/-]*\\d)`, "u") : wholly(value);
    const marked = used.reduce(
      (rest, [name, value], at) => rest.replace(regexOf(name, value), String.fromCharCode(FIRST_NAME + at)),
      text,
    );
    if (marked === text) continue;
    const body = withoutHeader(blanked(marked));
    return [...aboutField(body), ...beginnings(body)]
      .filter((phrase) => NAME_MARK.test(phrase) && wordCount(phrase) > 0)
      .map((phrase) => sourceOf(phrase, placeholders));
  }
  return [];
}
