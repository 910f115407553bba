// A history's verdict in words.

import { groupBy } from "../base/group-by.js";
import { excerpt, printable } from "../base/printable.js";
import { timeStamp } from "../log/text.js";
import { ANOMALY_MESSAGES } from "./checkers/index.js";
import { type Call, jsonOf, type Operation, type Violation } from "./operation.js";

const VALUE_CHARS = 60;
const KEYS_SHOWN = 2;

export interface Account {
  readonly anomaly: string;
  readonly message: string;
  readonly details: readonly string[];
  /** Those of the first key that it is about. */
  readonly operations: Violation["operations"];
}

/** Of a long value the end is shown, as that is where appends differ. */
function show(value: unknown): string {
  const text = value === null || value === undefined ? "nothing" : printable(jsonOf(value));
  if (text.length <= VALUE_CHARS) return text;
  return Array.isArray(value) ? `${value.length} elements` : `...${text.slice(-VALUE_CHARS)}`;
}

export function describeCall({ f, value, outcome, result }: Call): string {
  const argument =
    f === "cas"
      ? [value].flat().map(show).join(" to ")
      : value === undefined || value === null
        ? ""
        : show(value);
  const call = `${printable(f)} ${argument}`.trim();
  if (outcome !== "ok") return `${call}, which ${outcome === "failed" ? "failed" : "may have taken effect"}`;
  if (f === "cas" && typeof result === "boolean")
    return `${call}, which ${result ? "swapped" : "found another value"}`;
  return result === undefined && argument ? `${call}, acknowledged` : `${call}, which gave ${show(result)}`;
}

export function describeClient({ client, node }: Operation): string {
  return printable(`client ${client}${node ? ` on ${node}` : ""}`);
}

function operationLines({ operations }: Violation, clock: "time" | "lines"): string[] {
  const moment = (at: number): string =>
    clock === "time" ? timeStamp(Math.floor(at)).slice(11, 23) : `line ${Math.floor(at)}`;
  const rows = operations.map((one) => ({
    one,
    when: `${moment(one.start)} to ${one.outcome === "unknown" ? "no end" : moment(one.end)}`,
  }));
  const width = Math.max(...rows.map(({ when }) => when.length));
  return rows.map(
    ({ one, when }) =>
      `${one.aside ? " " : ">"} ${when.padEnd(width)}  ${describeClient(one)}: ${describeCall(one)}`,
  );
}

/** One account for each anomaly. */
export function accountsOf(violations: readonly Violation[], clock: "time" | "lines"): Account[] {
  return [...groupBy(violations, ({ anomaly }) => anomaly).values()].map((same) => {
    const [first] = same as [Violation];
    const details = same.slice(0, KEYS_SHOWN).flatMap((violation) => {
      const { key, anomaly, note } = violation;
      const claim =
        anomaly === "not-linearizable" &&
        "those marked cannot all be right, whichever of the others took effect";
      const heading = [claim, note].filter(Boolean).join("; ");
      return [
        excerpt(printable(`${key ? `on the key ${key}, ` : ""}${heading}`)),
        ...operationLines(violation, clock),
      ];
    });
    if (same.length > KEYS_SHOWN)
      details.push(`and likewise on ${same.length - KEYS_SHOWN} more of the keys`);
    const total = same.reduce((sum, { count }) => sum + count, 0);
    return {
      anomaly: first.anomaly,
      message: ANOMALY_MESSAGES[first.anomaly]?.(total) ?? first.anomaly,
      details,
      operations: first.operations,
    };
  });
}
