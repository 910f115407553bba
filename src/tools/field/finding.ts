import { excerpt, printable } from "../../base/printable.js";
import { gistOf } from "../../log/templates/message-template.js";
import type { Choice } from "./search/decision.js";
import type { Label } from "./search/labels.js";
import type { FindingKind } from "./search/stops.js";

/** What happened between one choice and the next. The first step has no choice. */
export interface TraceStep {
  readonly choice?: Choice;
  /** Where that choice is in the program. */
  readonly at?: string;
  readonly output: readonly string[];
  readonly view?: unknown;
}

export interface FieldFinding {
  readonly snapshot: string;
  readonly choices: readonly Label[];
  readonly error: string;
  readonly kind: FindingKind;
  readonly stack: readonly string[];
  readonly trace: readonly TraceStep[];
}

/** Findings are equal if the same went wrong in the same place, whatever the numbers and whichever path led there. */
export function signatureOf({ snapshot, error, stack }: FieldFinding): string {
  const place = stack.find((frame) => !/(^|\()node:/.test(frame)) ?? "";
  return JSON.stringify([snapshot, gistOf(error), place]);
}

export function describePath(snapshot: string, choices: readonly Label[]): string {
  return printable(`"${snapshot}"${choices.length > 0 ? ` with ${excerpt(JSON.stringify(choices))}` : ""}`);
}

export function describeFinding({
  snapshot,
  choices,
  error,
}: Pick<FieldFinding, "snapshot" | "choices" | "error">): string {
  return `at ${describePath(snapshot, choices)}: ${printable(error)}`;
}
