// Which failures are the same, and which of them the system has listed as known.

import { describeExit } from "../base/exit-status.js";
import { printable } from "../base/printable.js";
import { BoundedRegex } from "../log/regex/bounded.js";
import { gistOf } from "../log/templates/message-template.js";
import type { Known } from "../system/schema/pattern.js";
import type { Finding, Outcome } from "./events.js";
import { SYMPTOMS } from "./symptoms.js";

function gistOfFinding({ kind, message, signature, symptom, values = [], audit, status }: Finding): string {
  // An Oh Darn is signed from its whole record, of which the message has only the start.
  if (kind === "oh-darn" && signature) return signature.slice(`${kind}: `.length);
  const spelling: string | undefined = symptom && (Reflect.get(SYMPTOMS, symptom) ?? symptom);
  // A failed assertion has no symptom, as its message is the user's own.
  const gist = gistOf(printable(spelling?.replace(/\$(\d)/g, (_, at) => values[at] ?? "") ?? message));
  if (status !== undefined) return `${gist} ${describeExit(status)}`;
  return audit === undefined ? gist : `the audit "${printable(audit)}" does not hold: ${gist}`;
}

/** `text` is a record as it is quoted, after the name of its node. */
export function signatureOfOhDarn(text: string): string {
  return `oh-darn: ${gistOf(printable(text).replace(/^\S+ /, ""))}`;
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

export function describes(
  { regex, signature, anomaly }: Known,
  finding: Finding,
  others: readonly Finding[] = [],
): boolean {
  if (anomaly !== undefined && anomaly !== finding.anomaly) return false;
  if (regex) return BoundedRegex.of(regex).test(finding.message);
  if (signature === undefined || signature === finding.signature) return true;
  if (finding.status === undefined) return false;
  // `status *` stands for any status and any last words, but not for an Oh Darn or a signal that the entry does not name.
  return (
    signature === signatureOf({ ...finding, lastWords: undefined }, others).replace(/(?<=status )\d+/, "*")
  );
}

export function entriesFor(test: string, known: readonly Known[]): Known[] {
  return known.filter((entry) => entry.test?.includes(test) ?? true);
}

/** Gives each finding of a test its signature, and its reason if it is known. The known ones come last. */
export function sign(findings: readonly Finding[], test: string, known: readonly Known[]): Finding[] {
  const listed = entriesFor(test, known);
  return findings
    .map((finding) => ({ ...finding, signature: signatureOf(finding, findings) }))
    .map((finding) => ({
      ...finding,
      known: listed.find((entry) => describes(entry, finding, findings))?.reason,
    }))
    .sort((a, b) => Number(a.known !== undefined) - Number(b.known !== undefined));
}

/** A failure is known only if all its findings are, so a known one never hides another. */
export function classify(outcome: Outcome, test: string, known: readonly Known[]): Outcome {
  const findings = sign(outcome.findings, test, known);
  return { ...outcome, findings, known: findings[0]?.known };
}
