// Which failures are the same, and which of them the system has listed as known.

import { printable } from "../base/printable.js";
import { BoundedRegex } from "../log/regex/bounded.js";
import { gistOf } from "../log/templates/message-template.js";
import type { Known } from "../system/model.js";
import type { Finding, Outcome } from "./events.js";

/** How many nodes owed a line, and which, depends on the cluster's state and not on what is wrong with it. */
const OTHER_MISSING_LINES = /(?:, or .*?)?(?: and \d+ more)? did not come within \S+$/;

const EXIT_STATUS = /^(.*? with) (status \d+(?: \(\w+\))?)$/;
const AUDIT_NAME = /^(the audit ".*?" does not hold)(?: after \S+)?: /;

function gistOfFinding({ kind, message, signature }: Finding): string {
  const text = printable(message);
  // An Oh Darn is signed before it is cut short for its message, and is quoted after its node's name.
  if (kind === "oh-darn") return signature?.slice(`${kind}: `.length) ?? gistOf(text.replace(/^\S+ /, ""));
  if (kind === "missing") return gistOf(text.replace(OTHER_MISSING_LINES, " did not come"));
  const [, before, status] = (kind === "exit" && EXIT_STATUS.exec(text)) || [];
  if (before) return `${gistOf(before)} ${status}`;
  const [opening = "", name] = AUDIT_NAME.exec(text) ?? [];
  return name ? `${name}: ${gistOf(text.slice(opening.length))}` : gistOf(text);
}

/** `others` came in the same test. An exit is told from another by its status, and by the first Oh Darn or its last words. */
export function signatureOf(finding: Finding, others: readonly Finding[] = []): string {
  const ohDarn = finding.kind === "exit" ? others.find(({ kind }) => kind === "oh-darn") : undefined;
  const cause = ohDarn ? gistOfFinding(ohDarn) : gistOf(printable(finding.lastWords ?? ""));
  return `${finding.kind}: ${gistOfFinding(finding)}${cause ? `, after ${cause}` : ""}`;
}

export function signatureOfError(message: string): string {
  return `harness error: ${gistOf(printable(message.split("\n", 1)[0] ?? ""))}`;
}

export function describes({ regex, signature, anomaly }: Known, finding: Finding): boolean {
  if (anomaly !== undefined && anomaly !== finding.anomaly) return false;
  if (regex) return BoundedRegex.of(regex).test(finding.message);
  return signature === undefined || signature === finding.signature;
}

/** Gives each finding of a test its signature, and its reason if it is known. The known ones come last. */
export function sign(findings: readonly Finding[], test: string, known: readonly Known[]): Finding[] {
  const listed = known.filter((entry) => entry.test?.includes(test) ?? true);
  return findings
    .map((finding) => ({ ...finding, signature: signatureOf(finding, findings) }))
    .map((finding) => ({ ...finding, known: listed.find((entry) => describes(entry, finding))?.reason }))
    .sort((a, b) => Number(a.known !== undefined) - Number(b.known !== undefined));
}

/** A failure is known only if all its findings are, so a known one never hides another. */
export function classify(outcome: Outcome, test: string, known: readonly Known[]): Outcome {
  const findings = sign(outcome.findings, test, known);
  return { ...outcome, findings, known: findings[0]?.known };
}
