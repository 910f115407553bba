import type { Known } from "../system/schema/pattern.js";
import type { Finding, Judged, Outcome, RunEvent } from "./events.js";
import { classify } from "./signature.js";
import type { Tally } from "./summary.js";

/** What a controller left without a verdict. As a rule its test just runs again. */
export class CutOff {
  private test: string | undefined;
  private findings: Finding[] = [];
  private hadError = false;

  add(event: RunEvent): void {
    if (event.type === "begin") [this.test, this.hadError] = [event.test, false];
    else if (event.type === "sighting") this.findings.push(event.finding);
    else if (event.type === "error") this.hadError = true;
    else if (event.type === "iteration" || event.type === "phase")
      [this.test, this.findings] = [undefined, []];
  }

  /** A test that had already failed may not fail again, and one that ended the run may end it again. */
  verdict({ logPosition, jobs }: Tally, known: readonly Known[]): Judged | undefined {
    const { test, findings } = this;
    if (findings.length === 0 && !(test && this.hadError)) return undefined;
    const unfinished: Outcome = {
      verdict: findings.length > 0 ? "fail" : "skip",
      reason: findings.length > 0 ? "it was cut off" : "it was cut off by a harness error",
      ...{ findings, errors: [], excused: {}, draws: [], ms: 0 },
      log: { from: logPosition + 1, to: logPosition },
    };
    const outcome = classify(unfinished, test ?? "(recovery)", known);
    return test
      ? { type: "iteration", iteration: jobs.nextTestOf(0), test, targets: [], prepared: [], ...outcome }
      : { type: "phase", phase: "recovery", iteration: jobs.lastTestOf(0), ...outcome };
  }
}
