// What every reporter says the same way.
import { formatDuration } from "../duration.js";
import type {
  ChurnEvent,
  ConditionsEvent,
  IterationEvent,
  PhaseEvent,
  Remark,
  StartEvent,
} from "../run/events.js";
import type { Summary } from "../run/summary.js";
import { commandLine } from "../shell-words.js";

export type Judged = IterationEvent | PhaseEvent;

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function describeRun({ system, nodes, backend, seed }: StartEvent): string {
  return `${system}: ${plural(nodes, "node")} on ${backend}, seed ${seed}`;
}

export function describeCounts({ passed, failed, errors, skipped }: Summary): string {
  return [
    `${passed} passed`,
    `${failed} failed`,
    errors && plural(errors, "harness error"),
    skipped && `${skipped} skipped`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** What went wrong in a test, each with its label: the kind of failure, or that the harness is to blame. */
export function remarksOf({ findings, errors }: Judged): (Remark & { readonly label: string })[] {
  return [
    ...findings.map((finding) => ({ ...finding, label: finding.kind })),
    ...errors.map((error) => ({ ...error, label: "harness error" })),
  ];
}

/** With `brief`, only the first remark of each kind comes with its details. */
export function remarkLines(event: Judged, brief = false): string[] {
  const lines = remarksOf(event).flatMap(({ label, message, details }, at, all) => [
    `${label}: ${message}`,
    ...(brief && all[at - 1]?.label === label ? [] : details.map((line) => `  ${line}`)),
  ]);
  const churn = event.type === "iteration" ? event.afterChurn : undefined;
  if (!churn) return lines;
  return [
    ...lines,
    `this came right after test ${churn.iteration}, ${churn.test}, whose late churn may be the cause`,
  ];
}

export function describeChurn({ test, count, lateMs, pattern, endless }: ChurnEvent): string {
  const advice = endless
    ? `They did not cease. If that is normal, list /${pattern}/ under chatter.`
    : `It should wait for /${pattern}/.`;
  return `${plural(count, "line")} came up to ${formatDuration(lateMs)} after ${test} was judged. ${advice}`;
}

export function describeConditions({ speeds, settings }: ConditionsEvent): string[] {
  const shares = Object.entries(speeds).map(([node, share]) => `${node} ${Math.round(share * 100)}%`);
  const drawn = Object.entries(settings).map((pair) => pair.join("="));
  return [
    ...(shares.length > 0 ? [`speeds: ${shares.join(", ")}`] : []),
    ...(drawn.length > 0 ? [`settings: ${drawn.join(", ")}`] : []),
  ];
}

/** The command that makes the same draws again, up to the iteration given. */
export function repeatCommand(
  { args, mode }: StartEvent,
  iteration: number,
  program = "fuzzy-monkey",
): string {
  const limit = mode === "once" ? [] : ["--iterations", String(Math.max(1, iteration))];
  return `${program} ${commandLine([...args, ...limit])}`;
}
