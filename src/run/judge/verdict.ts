import { formatDuration } from "../../base/duration.js";
import { FAILURE_KINDS, type Finding, type Outcome, type Remark } from "../../journal/events.js";

export interface EpisodeRecord {
  readonly findings: readonly Finding[];
  readonly errors: readonly Remark[];
  readonly skipReason?: string;
  /** The longest that the controller itself stood still, and that the backend did. */
  readonly stalledMs: number;
  readonly silentMs?: number;
  /** How the harness broke down, if it did. */
  readonly breakdown?: Remark;
}

/** A stall this long makes a time-out worthless: the harness may be what was late. */
const STALL_MS = 1000;
/** More than for the controller, as an answer takes two processes their turn. */
const SILENCE_MS = 2000;

function whyDoubted(
  { timedOut }: Finding,
  { stalledMs, silentMs = 0, breakdown }: EpisodeRecord,
): string | undefined {
  if (breakdown) return "the harness broke down, so this proves nothing";
  if (timedOut && stalledMs >= STALL_MS)
    return `the controller stalled for ${formatDuration(stalledMs)}, so this time-out proves nothing`;
  if (timedOut && silentMs >= SILENCE_MS)
    return `the backend did not answer for ${formatDuration(silentMs)}, so this time-out proves nothing`;
  return undefined;
}

/** A failure outranks an error, an error a skip, and a skip a pass. But what the harness may have caused is no failure. */
export function judge(record: EpisodeRecord): Pick<Outcome, "verdict" | "findings" | "errors" | "reason"> {
  const { breakdown, skipReason } = record;
  const findings = record.findings
    .filter((finding) => !whyDoubted(finding, record))
    .sort(
      (a, b) =>
        FAILURE_KINDS.indexOf(a.kind) - FAILURE_KINDS.indexOf(b.kind) ||
        Number(b.anomaly === "lost-write") - Number(a.anomaly === "lost-write"),
    );
  const errors = [
    ...(breakdown ? [breakdown] : []),
    ...record.errors.filter(({ message }) => message !== breakdown?.message),
    ...record.findings.flatMap((finding) => {
      const why = whyDoubted(finding, record);
      return why ? { message: `${why}: ${finding.message}`, details: finding.details } : [];
    }),
  ];
  if (findings.length > 0) return { verdict: "fail", findings, errors };
  if (errors.length > 0) return { verdict: "error", findings, errors };
  return { verdict: skipReason ? "skip" : "pass", findings, errors, reason: skipReason };
}

export function wentWrong({ verdict }: Outcome): boolean {
  return verdict === "fail" || verdict === "error";
}

/** Whether `--until-fail` stops at it. */
export function isNewProblem({ findings, errors, known }: Outcome): boolean {
  return errors.length > 0 || (findings.length > 0 && known === undefined);
}
