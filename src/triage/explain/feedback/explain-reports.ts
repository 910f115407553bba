// Ranks the reports that `instrument` and `collect` store. Of each, only which predicates were true is kept.
import { NumberSet } from "../number-set.js";
import { type Observation, rank } from "../ranking.js";
import { type CodeCause, CodePredicates } from "./code-predicates.js";
import { readReport, reportNames, reportPath } from "./folder.js";
import { Damage } from "./schema.js";

export interface ReportsExplained {
  readonly failing: number;
  readonly passing: number;
  readonly predicates: number;
  /** The sparsest sampling of any report. */
  readonly sample: number;
  readonly causes: readonly CodeCause[];
  /** Why each report was left out that was. */
  readonly damaged: readonly string[];
}

export function explainFolders(folders: readonly string[]): ReportsExplained {
  const predicates = new CodePredicates();
  const [observations, damaged]: [Observation[], string[]] = [[], []];
  let sample = 1;
  for (const folder of folders)
    for (const name of reportNames(folder))
      try {
        const report = readReport(folder, name);
        const held = predicates.heldIn(report, folder);
        observations.push({ failed: report.outcome === "fail", held, seen: NumberSet.EMPTY });
        sample = Math.max(sample, report.sample);
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
        damaged.push(`${reportPath(folder, name)}: ${error.message}`);
      }
  const failing = observations.filter(({ failed }) => failed).length;
  return {
    ...{
      failing,
      passing: observations.length - failing,
      predicates: predicates.all.length,
      sample,
      damaged,
    },
    causes: rank(observations, predicates.all).map((one) => predicates.causeOf(one)),
  };
}
