import { formatDuration } from "../duration.js";
import type { Finding, Outcome, Remark } from "./events.js";
import { FAILURE_KINDS } from "./events.js";

export interface Evidence {
  readonly findings: readonly Finding[];
  readonly errors: readonly Remark[];
  readonly skipReason?: string;
  /** The longest that the controller itself stood still. */
  readonly stalledMs: number;
}

/** A stall this long makes a time-out worthless: the controller may be what was late. */
const STALL_MS = 1000;

/** A failure outranks an error, an error a skip, and a skip a pass. */
export function judge(evidence: Evidence): Pick<Outcome, "verdict" | "findings" | "errors" | "reason"> {
  const doubted = evidence.stalledMs >= STALL_MS ? evidence.findings.filter(({ timedOut }) => timedOut) : [];
  const findings = evidence.findings
    .filter((finding) => !doubted.includes(finding))
    .sort((a, b) => FAILURE_KINDS.indexOf(a.kind) - FAILURE_KINDS.indexOf(b.kind));
  const errors = [
    ...evidence.errors,
    ...doubted.map(({ message, details }) => ({
      message: `the controller stalled for ${formatDuration(evidence.stalledMs)}, so this time-out proves nothing: ${message}`,
      details,
    })),
  ];
  if (findings.length > 0) return { verdict: "fail", findings, errors };
  if (errors.length > 0) return { verdict: "error", findings, errors };
  return { verdict: evidence.skipReason ? "skip" : "pass", findings, errors, reason: evidence.skipReason };
}
