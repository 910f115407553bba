// Transcripts are handled as text with a character for each byte, so that nothing is lost in decoding.

/** Stands where a mask has hidden something. No byte can be mistaken for it. */
export const HIDDEN = "\u0100";

const NAMED: Readonly<Record<string, string>> = {
  "\r": "\\r",
  "\n": "\\n",
  "\t": "\\t",
  "\\": "\\\\",
  [HIDDEN]: "«masked»",
};
const MAX_QUOTED_BYTES = 60;

/** Bytes in printable ASCII, such that no two sequences look alike. A space at the end of a line is spelled out. */
export function visible(text: string): string {
  return text.replace(
    /[^\x20-\x5b\x5d-\x7e]| (?=\r?\n?$)/g,
    (char) => NAMED[char] ?? `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

export function quoted(bytes: Buffer): string {
  const text = bytes.toString("latin1", 0, MAX_QUOTED_BYTES);
  return `"${visible(`${text}"`)}${bytes.length > MAX_QUOTED_BYTES ? "..." : ""}`;
}

/** Each with its line end. The last may have none. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function withoutLineEnd(line: string): string {
  return line.endsWith("\n") ? line.slice(0, line.endsWith("\r\n") ? -2 : -1) : line;
}

/** A user's text as its bytes in UTF-8. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** A regex over bytes, as its author wrote it. */
export function showRegex({ source }: RegExp): string {
  return `/${Buffer.from(source, "latin1").toString()}/`;
}
