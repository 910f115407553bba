/** One line of the consolidated log. */
export interface LogRecord {
  /** Its place in the log, from 1, in order of arrival. */
  readonly seq: number;
  /** When it arrived, in milliseconds since the epoch. */
  readonly time: number;
  /** The node that it belongs to, if any could be named. */
  readonly node: string | undefined;
  /** Which start of that node wrote it, from 1. */
  readonly life: number;
  readonly stream: "stdout" | "stderr" | "syslog" | "file";
  /** The program, as a syslog sender names it, or the name of a log file. */
  readonly app: string | undefined;
  /** From 0 (emergency) to 7 (debug). */
  readonly severity: number;
  /** Words that were read as part of the header, but may be the start of the text, such as `ERROR: `. */
  readonly lead: string | undefined;
  /** The text that patterns are tried on: without colour codes or a line end. */
  readonly message: string;
  /** The text as it arrived. It is left out where it is `message` and all printable ASCII. */
  readonly raw: string | undefined;
  /** Whether it was longer than the limit, and has lost its end. */
  readonly cut: boolean;
}

/** Where a record came from. */
export type Origin = Pick<LogRecord, "node" | "life" | "stream" | "app" | "severity"> & {
  readonly lead?: string;
};

export const SEVERITIES = ["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"] as const;
export const INFO = SEVERITIES.indexOf("info");

export const MAX_RECORD_BYTES = 1024 * 1024;

/** Bytes as a string of one character each, which is much cheaper to cut up than a `Buffer`. */
export type Bytes = string;

const NEEDS_WORK = /[^\x20-\x7e]|#033/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const COLOUR_CODE = /(?:\x1b|#033)(?:\[[0-9;:]*[mK]|\(B)/g;

export function decode(bytes: Bytes): string {
  return /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

function withoutLineEnd(text: string): string {
  let end = text.length;
  while (end > 0 && "\r\n\0".includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export function makeRecord(seq: number, time: number, origin: Origin, bytes: Bytes): LogRecord {
  const { node, life, stream, app, severity, lead } = origin;
  const cut = bytes.length > MAX_RECORD_BYTES;
  const kept = cut ? bytes.slice(0, MAX_RECORD_BYTES) : bytes;
  const raw = NEEDS_WORK.test(kept) ? decode(kept).replace(/^\ufeff/, "") : undefined;
  const message = raw === undefined ? kept : withoutLineEnd(raw.replace(COLOUR_CODE, ""));
  return { seq, time, node, life, stream, app, severity, lead, message, raw, cut };
}
