/** So much of a message tells one kind of line from another. */
const TEMPLATE_CHARS = 200;
const WORD = /[\w.:/+-]+/g;
const BLANK = "\0";

/** A part of a date, or a word with a digit in it: a number, a time, an address, an id, or a node's name. */
function isVarying(word: string): boolean {
  return /\d|^(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)$/.test(word);
}

/** A message without the words that differ from one time to the next. Lines of one kind share it. */
export function templateOf(message: string): string {
  return message.slice(0, TEMPLATE_CHARS).replace(WORD, (word) => (isVarying(word) ? BLANK : word));
}

/** The source of a regular expression that matches the lines of a template. */
export function patternOfTemplate(template: string): string {
  return template
    .replace(/^[\0\s]+|[\0\s]+$/g, "")
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replaceAll(BLANK, "\\S+");
}

/** So much of a message tells one failure from another. A line of JSON spends much on its keys. */
const GIST_CHARS = 300;
const HEXADECIMAL_ID = /^[\da-f]{8,}$/i;
/** A name from code, such as `Ipv6BindException`, of which only the digits could vary. */
const NAME_WITH_DIGITS = /^[a-z_]{3,}\d{1,3}[a-z_]{4,}$/i;
/** A time, an address, or a list of nodes, which would otherwise differ in its number of parts. */
const RUN_OF_BLANKS = /\*(?:(?:[\s.,:/+="']|\b(?:and|or)\b)+\*)+/g;

function masked(word: string): string {
  if (HEXADECIMAL_ID.test(word)) return "*";
  if (NAME_WITH_DIGITS.test(word)) return word.replace(/\d+/, "*");
  return isVarying(word) ? "*" : word;
}

/** Like a template, for people to read: each name, number and time, and each list of them, is one `*`. */
export function gistOf(message: string): string {
  return message
    .replace(/[\w-]+/g, masked)
    .replace(RUN_OF_BLANKS, "*")
    .replace(/\s+/g, " ")
    .slice(0, GIST_CHARS)
    .trim();
}
