// What `run --instrument` has counted in each test.
import type { PastRun, Trial } from "../../trials.js";
import { NumberSet } from "../number-set.js";
import { type Observation, rank } from "../ranking.js";
import { type CodeCause, CodePredicates } from "./code-predicates.js";
import { holdsReports, readReport } from "./folder.js";
import { Damage } from "./schema.js";

export class TestFeedback {
  private readonly predicates = new CodePredicates();
  private readonly held = new Map<Trial, NumberSet>();

  constructor(runs: readonly PastRun[]) {
    for (const run of runs)
      for (const trial of run.trials) {
        const report = run.feedbackOf?.(trial);
        if (report && holdsReports(report.folder)) this.read(trial, report.folder, report.name);
      }
  }

  /** Apart from the circumstances, which the code that logs a failure would always beat. */
  rank(tests: readonly (Observation & { readonly trial: Trial })[]): {
    readonly code: CodeCause[];
    explains(trial: Trial): boolean;
  } {
    const observations = tests.flatMap(({ trial, failed, exposure }) => {
      const held = this.held.get(trial);
      return held ? { failed, exposure, held, seen: NumberSet.EMPTY } : [];
    });
    const ranked = rank(observations, this.predicates.all);
    return {
      code: ranked.map((one) => this.predicates.causeOf(one)),
      explains: (trial) => ranked.some(({ predicate }) => this.held.get(trial)?.includes(predicate)),
    };
  }

  private read(trial: Trial, folder: string, name: number): void {
    try {
      this.held.set(trial, this.predicates.heldIn(readReport(folder, name), folder));
    } catch (error) {
      // A test has none if it was cut off, or ran before the run was resumed with the flag.
      if (!(error instanceof Damage)) throw error;
    }
  }
}
