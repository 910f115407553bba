import { excerpt } from "../../../base/printable.js";
import type { ErrorLine } from "./error-lines.js";
import type { LearnedKeys } from "./learn.js";

const MOST_LISTED = 15;

function listing(heading: string, lines: readonly ErrorLine[]): string[] {
  if (lines.length === 0) return [];
  const rows = lines
    .slice(0, MOST_LISTED)
    .flatMap(({ pattern, example, count, after }) => [
      `  /${pattern}/: ${count} after ${after.join(", ")}`,
      `      ${excerpt(example)}`,
    ]);
  const more = lines.length > MOST_LISTED ? [`  and ${lines.length - MOST_LISTED} more kinds`] : [];
  return ["", heading, ...rows, ...more];
}

export function learnedLines({ entries, errorLines }: LearnedKeys): string[] {
  const shown = (value: unknown): string =>
    typeof value === "string" ? value : JSON.stringify(value).replaceAll("\\\\", "\\");
  return [
    "",
    entries.length > 0 ? "learnt:" : "learnt nothing new",
    ...entries.map(({ path, value }) => `  ${path.join(".")}: ${shown(value)}`),
    ...listing(
      "Healthy recovery logged these Oh Darn lines. Each fails a run, until you take it out of its comment under ignore.",
      errorLines,
    ),
    "",
  ];
}
