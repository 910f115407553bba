import type { Judgement } from "./judge.js";

export interface SessionResult extends Judgement {
  readonly name: string;
  readonly ms: number;
}

export interface GoldenResult {
  readonly name: string;
  /** `error` if no session failed, but one was invalid or could not be run. */
  readonly verdict: "pass" | "fail" | "error" | "interrupted";
  /** In the file's order. After an interruption, only those that had ended. */
  readonly sessions: readonly SessionResult[];
  /** The masks of the sessions that ran which hid nothing on either side. */
  readonly unusedMasks: readonly string[];
  /** The file that the transcripts were saved to, if they were. */
  readonly recorded?: string;
  readonly ms: number;
}

/** A failure outranks an error, and an error a pass. */
export function verdictOf(sessions: readonly Judgement[]): "pass" | "fail" | "error" {
  if (sessions.some(({ verdict }) => verdict === "fail")) return "fail";
  return sessions.length > 0 && sessions.every(({ verdict }) => verdict === "pass") ? "pass" : "error";
}
