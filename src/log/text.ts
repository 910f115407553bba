import { excerpt, printable } from "../base/printable.js";
import { INFO, type LogRecord, SEVERITIES } from "./record.js";

/** The parts that stand before a record's text, in this order. */
export const LABEL = {
  node: (node: string | undefined): string => `${printable(node ?? "?")} `,
  severity: (severity: number): string => (severity < INFO ? `<${SEVERITIES[severity]}> ` : ""),
  app: (app: string | undefined): string => (app ? `${printable(app)}: ` : ""),
};

export function recordText(record: LogRecord): string {
  const label = LABEL.node(record.node) + LABEL.severity(record.severity) + LABEL.app(record.app);
  return label + printable(record.message) + (record.cut ? " [cut at 1 MiB]" : "");
}

let lastSecond = { second: 0, text: "1970-01-01T00:00:00." };

/** In ISO form. Formatting a date is slow enough to show in a flood, so it is done once a second. */
export function timeStamp(time: number): string {
  const second = Math.floor(time / 1000);
  if (second !== lastSecond.second) lastSecond = { second, text: new Date(time).toISOString().slice(0, -4) };
  return `${lastSecond.text}${String(time % 1000).padStart(3, "0")}Z`;
}

export function logLine(record: LogRecord): string {
  return `${timeStamp(record.time)} ${recordText(record)}`;
}

/** A record as a failure quotes it. */
export function quoteRecord(record: LogRecord): string {
  return `${timeStamp(record.time).slice(11, 23)} ${excerpt(recordText(record))}`;
}

/** A line of the controller's own in `cluster.log`. No node can be called `===`, so no record looks like one. */
export function headingLine(text: string): string {
  return `${timeStamp(Date.now())} === ${printable(text)}`;
}
