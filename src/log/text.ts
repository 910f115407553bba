import type { LogRecord } from "./record.js";
import { INFO, SEVERITIES } from "./record.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it escapes
const UNPRINTABLE = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]/g;

/** `text` on one line, with whatever a terminal would act on written out as an escape. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => {
    const code = char.charCodeAt(0);
    if (char === "\n") return "\\n";
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

/** A record as `cluster.log` shows it, after the time. */
export function recordText({ node, app, severity, message, raw, cut }: LogRecord): string {
  const level = severity < INFO ? ` <${SEVERITIES[severity]}>` : "";
  const text = raw === undefined ? message : printable(message);
  return `${node ?? "?"}${level} ${app ? `${app}: ` : ""}${text}${cut ? " [cut at 1 MiB]" : ""}`;
}

let stamped = { time: 0, text: "" };

/** Lines come many to a millisecond, so the last answer is kept. */
export function timeStamp(time: number): string {
  if (time !== stamped.time || !stamped.text) stamped = { time, text: new Date(time).toISOString() };
  return stamped.text;
}

export function logLine(record: LogRecord): string {
  return `${timeStamp(record.time)} ${recordText(record)}`;
}

const MAX_EXCERPT_CHARS = 400;

export function excerpt(text: string): string {
  return text.length > MAX_EXCERPT_CHARS ? `${text.slice(0, MAX_EXCERPT_CHARS)}...` : text;
}

/** A record as a failure quotes it. */
export function quoteRecord(record: LogRecord): string {
  return `${timeStamp(record.time).slice(11, 23)} ${excerpt(recordText(record))}`;
}
