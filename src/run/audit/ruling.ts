import { formatDuration } from "../../base/duration.js";
import type { Finding } from "../../journal/events.js";
import { type Complaint, complaint } from "../../journal/symptoms.js";

interface Objection extends Complaint {
  /** The nodes whose answers show it. */
  readonly blamed?: readonly string[];
}

export type Ruling =
  | { readonly kind: "holds" }
  /** Some node gave no yes or no, or there was nothing to compare. That never passes. */
  | (Objection & { readonly kind: "unclear" })
  | (Objection & { readonly kind: "false"; readonly rivals?: readonly string[] });

export const HOLDS: Ruling = { kind: "holds" };

export function broken(...what: Parameters<typeof complaint>): Ruling & { readonly kind: "false" } {
  return { kind: "false", ...complaint(...what) };
}

export function unclear(...what: Parameters<typeof complaint>): Ruling {
  return { kind: "unclear", ...complaint(...what) };
}

export function auditFinding(
  audit: string,
  { why, symptom, values }: Complaint,
  details: readonly string[],
  waitedMs?: number,
): Finding {
  const waited = waitedMs === undefined ? "" : ` after ${formatDuration(waitedMs)}`;
  const message = `the audit "${audit}" does not hold${waited}: ${why}`;
  return {
    kind: "audit",
    audit,
    symptom,
    values,
    message,
    details,
    ...(waitedMs !== undefined && { timedOut: true }),
  };
}
