/** A part of a date, or a word with a digit in it: a number, a time, an address, an id, or a node's name. */
function isVarying(word: string): boolean {
  return /\d|^(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)$/.test(word);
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

/** A message without what differs from one time to the next, so that lines of one kind share it. Each name, number and time, and each list of them, is one `*`. */
export function gistOf(message: string): string {
  return message
    .replace(/[\w-]+/g, masked)
    .replace(RUN_OF_BLANKS, "*")
    .replace(/\s+/g, " ")
    .slice(0, GIST_CHARS)
    .trim();
}
