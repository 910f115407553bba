import { excerpt } from "../../../base/printable.js";
import type { ErrorLine } from "./error-lines.js";
import type { LearnedKeys } from "./learn.js";

const MOST_LISTED = 15;

function listing(heading: string, lines: readonly ErrorLine[]): string[] {
  if (lines.length === 0) return [];
  const rows = lines
    .slice(0, MOST_LISTED)
    .flatMap(({ pattern, example, count, during }) =>
      pattern && during.length > 0
        ? [`  /${pattern}/: ${count} during ${during.join(", ")}`, `      ${excerpt(example)}`]
        : `  ${count} like: ${excerpt(example)}`,
    );
  const more = lines.length > MOST_LISTED ? [`  and ${lines.length - MOST_LISTED} more kinds`] : [];
  return ["", heading, ...rows, ...more];
}

export function learnedLines({ errorLines, logFile, ...learned }: LearnedKeys): string[] {
  const entries = learned.entries.filter(({ path }) => path[0] !== "proposed");
  const offered = errorLines.filter(({ pattern, during }) => pattern && during.length > 0);
  const shown = (value: unknown): string =>
    typeof value === "string" ? value : JSON.stringify(value).replaceAll("\\\\", "\\");
  return [
    "",
    entries.length > 0 ? "learnt:" : "learnt nothing new",
    ...entries.map(({ path, value }) => `  ${path.join(".")}: ${shown(value)}`),
    ...listing(
      "Healthy recovery logged these Oh Darn lines. They are listed under proposed, and each fails a run until you write accept: true there.",
      offered,
    ),
    ...listing(
      "These are crashes, came before an exit, or came while nothing was wrong. They look like real faults, so no entry is proposed for them.",
      errorLines.filter((line) => !offered.includes(line)),
    ),
    "",
    `the cluster's log is in ${logFile}`,
  ];
}
