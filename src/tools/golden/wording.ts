import { formatDuration } from "../../base/duration.js";
import { printable } from "../../base/printable.js";
import { plural } from "../../report/wording.js";
import type { GoldenResult, SessionResult } from "./result.js";

export const LABELS = { pass: "ok", fail: "FAIL", invalid: "INVALID", error: "ERROR" } as const;

/** Its heading, and what went wrong. */
export function sessionLines({ name, verdict, message, details, ms }: SessionResult): string[] {
  const heading = `${LABELS[verdict].padEnd(8)}${printable(name)} (${formatDuration(ms)})`;
  return [heading, ...[message ?? [], details].flat().map((line) => `    ${printable(line)}`)];
}

export function summaryLines({ name, verdict, sessions, unusedMasks, recorded, ms }: GoldenResult): string[] {
  const nouns = { pass: "passed", fail: "failed", invalid: "invalid", error: "could not be run" };
  const counts = Object.entries(nouns).flatMap(([kind, noun]) => {
    const { length } = sessions.filter((session) => session.verdict === kind);
    return length > 0 || kind === "pass" ? `${length} ${noun}` : [];
  });
  return [
    ...unusedMasks.map((label) => `unused mask: ${label}`),
    recorded
      ? `${name}: recorded ${plural(sessions.length, "session")} in ${recorded}`
      : `${name}: ${verdict === "interrupted" ? "interrupted; " : ""}${counts.join(", ")} in ${formatDuration(ms)}`,
  ].map(printable);
}
