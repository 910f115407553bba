// What to tell a user about lines that would not stop. Wrong advice costs more than none, so most lines get none.

import { excerpt } from "../../base/printable.js";
import { ERROR_LEVEL, levelOf, WARNING_LEVEL } from "../../log/level.js";
import { isContinuation } from "../../log/oh-darn/continuation.js";
import type { LogRecord } from "../../log/record.js";
import { gistOf } from "../../log/templates/message-template.js";
import { KEY_PREFIX } from "../workload/keys.js";

/** A line that one node has logged so often is taken for a heartbeat. */
const HEARTBEATS = 3;
/** A line with so many figures, each after its name, is a report that a timer brings. */
const STATISTICS = /(?:\p{L}[:=] ?\d[\d.]*\p{L}*[ ,;]+[\p{L}_-]{1,40}){2}[:=] ?\d/u;
const OF_THE_WORKLOAD = new RegExp(`\\b${KEY_PREFIX}[-_]\\w|\\b(?:STATEMENT|DETAIL|CONTEXT|HINT): `);

export function isComplaint({ message, severity }: LogRecord, level = ERROR_LEVEL): boolean {
  return Math.min(severity, levelOf(message) ?? severity) <= level;
}

function speaksForItself(line: LogRecord): boolean {
  return (
    !isContinuation(line, line) && !isComplaint(line, WARNING_LEVEL) && !OF_THE_WORKLOAD.test(line.message)
  );
}

/** A line that may be routine. There is none if errors are among them, as a system that is stuck logs no less. */
export function likelyChatter(lines: readonly LogRecord[]): LogRecord | undefined {
  return lines.some((line) => isComplaint(line)) ? undefined : lines.findLast(speaksForItself);
}

/** The last of these lines that may mark the end of a recovery. `all` is the log so far. */
export function likelyEnding(lines: readonly LogRecord[], all: readonly LogRecord[]): LogRecord | undefined {
  const counts = new Map<string, number>();
  const keyOf = ({ node, message }: LogRecord): string => `${node} ${gistOf(message)}`;
  for (const key of all.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return lines.findLast(
    (line) =>
      speaksForItself(line) &&
      !STATISTICS.test(excerpt(line.message)) &&
      (counts.get(keyOf(line)) ?? 0) < HEARTBEATS,
  );
}
