import type { LogRecord } from "./record.js";
import { INFO, SEVERITIES } from "./record.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const COLOUR_CODE = /(?:\x1b|#033)\[[0-9;:]*[mK]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it escapes
const UNPRINTABLE = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]/g;

/** The text that patterns are tried on: no colour codes, byte order mark or line end. */
export function messageText(bytes: Buffer): string {
  let end = bytes.length;
  while (end > 0 && (bytes[end - 1] === 0x0a || bytes[end - 1] === 0x0d || bytes[end - 1] === 0)) end--;
  const text = bytes.toString("utf8", 0, end);
  return (text.startsWith("\ufeff") ? text.slice(1) : text).replace(COLOUR_CODE, "");
}

/** `text` on one line, with whatever a terminal would act on written out as an escape. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => {
    const code = char.charCodeAt(0);
    if (char === "\n") return "\\n";
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

/** A record as `cluster.log` shows it, after the time. */
export function recordText({ node, app, severity, message }: LogRecord): string {
  const level = severity < INFO ? ` <${SEVERITIES[severity]}>` : "";
  return printable(`${node ?? "?"}${level} ${app ? `${app}: ` : ""}${message}`);
}

const MAX_EXCERPT_CHARS = 400;

export function excerpt(text: string): string {
  return text.length > MAX_EXCERPT_CHARS ? `${text.slice(0, MAX_EXCERPT_CHARS)}...` : text;
}

/** A record as a failure quotes it. */
export function quoteRecord(record: LogRecord): string {
  return `${new Date(record.time).toISOString().slice(11, 23)} ${excerpt(recordText(record))}`;
}
