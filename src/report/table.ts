import { formatDuration } from "../base/duration.js";
import type { Tally } from "../journal/summary.js";

/** A header and a row for each test that ran. */
export function testRows({ tests }: Tally): string[][] {
  const hasKnown = [...tests.values()].some(({ counts }) => counts.known > 0);
  const rows = [...tests]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, { counts, totalMs, slowestMs }]) => {
      const { pass, fail, known, error, skip } = counts;
      const runs = pass + fail + known + error + skip;
      return [
        name,
        ...[runs, pass, fail, ...(hasKnown ? [known] : []), error, skip].map(String),
        formatDuration(totalMs / runs),
        formatDuration(slowestMs),
      ];
    });
  return [
    [
      "test",
      "runs",
      "passed",
      "failed",
      ...(hasKnown ? ["known"] : []),
      "errors",
      "skipped",
      "mean",
      "slowest",
    ],
    ...rows,
  ];
}

/** Rows as lines of aligned columns. The first `leftColumns` are flush left, and the rest flush right. */
export function alignColumns(rows: readonly (readonly string[])[], leftColumns = 1): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    column < leftColumns ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}
