// What a playback says of its outcome.
import { excerpt, printable } from "../../base/printable.js";
import { plural } from "../../report/wording.js";
import { ABORT, EXIT, KILLED } from "./line.js";
import type { Outcome } from "./orders.js";
import type { Played } from "./playback.js";

const [SHOWN_CHARS, LEAD_CHARS, HEAD_CHARS] = [200, 60, 30];

/** Two lines cut down to where they first differ, and under them a pointer to the place. */
export function contrast(
  expected: string,
  actual: string,
): [expected: string, actual: string, pointer: string] {
  let at = 0;
  while (at < expected.length && expected[at] === actual[at]) at++;
  const from = at > SHOWN_CHARS - LEAD_CHARS ? at - LEAD_CHARS : 0;
  const head = from > 0 ? `${expected.slice(0, HEAD_CHARS)} ... ` : "";
  const cut = (text: string, end = from + SHOWN_CHARS): string => printable(head + text.slice(from, end));
  const shown = (text: string): string => cut(text) + (text.length > from + SHOWN_CHARS ? " ..." : "");
  return [shown(expected), shown(actual), `${" ".repeat(cut(expected, at).length)}^`];
}

function describeEnd({
  last: [name, detail] = ["", ""],
  crash,
  isBusy,
}: Extract<Outcome, { kind: "end" }>): string {
  if (name === EXIT)
    return crash ? `the program crashed with ${crash}` : `the program exited with status ${detail}`;
  if (name === ABORT) return "the program aborted";
  const how =
    name === KILLED
      ? `the program was killed by ${detail}`
      : "the capture stops with the program still running";
  return isBusy ? `${how}, and it does not come back from its last event` : how;
}

export function describeOutcome(file: string, outcome: Outcome, { tornLine, caution }: Played): string[] {
  if (outcome.kind === "end") {
    const torn = tornLine ? [`${file}:${tornLine}: this last line is cut short, and was left out.`] : [];
    const beyond = outcome.beyond ? [`  Past the end, it goes on to: ${excerpt(outcome.beyond)}`] : [];
    return [
      ...torn,
      `${file}: ${plural(outcome.events, "event")} matched; ${describeEnd(outcome)}.`,
      ...beyond,
    ].map(printable);
  }
  const place = `${file}:${outcome.line}`;
  if (outcome.kind !== "mismatch") {
    const gap = `all matched up to here, where the program uses what could not be captured: ${outcome.what}`;
    return [printable(`${place}: ${outcome.kind === "gap" ? gap : outcome.what}.`)];
  }
  const [expected, actual, pointer] = contrast(outcome.expected, outcome.actual ?? "");
  return [
    printable(`${place}: the program does not do what the capture says.`),
    `  expected  ${expected}`,
    ...(outcome.actual
      ? [`  actual    ${actual}`, `            ${pointer}`]
      : [`  actual    nothing: ${printable(outcome.instead ?? "")}`]),
    ...outcome.stack.map((frame) => `    ${printable(frame)}`),
    ...(caution ? [printable(caution)] : []),
  ];
}
