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
  readonly stream: "stdout" | "stderr" | "syslog";
  /** The program, as a syslog sender names it. */
  readonly app: string | undefined;
  /** Set if `app` was read from `word: text`, where the word may just as well be part of the text. */
  readonly appIsGuess?: boolean;
  /** From 0 (emergency) to 7 (debug). */
  readonly severity: number;
  /** The text, without colour codes. */
  readonly message: string;
}

export const SEVERITIES = ["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"] as const;
export const INFO = SEVERITIES.indexOf("info");

/** A longer record is cut, and ends in `CUT_NOTE`. */
export const MAX_RECORD_BYTES = 1024 * 1024;
export const CUT_NOTE = " [cut at 1 MiB]";
