import type { Judged } from "./events.js";
import { signatureOf, signatureOfError } from "./signature.js";

/** All the failures, or all the harness's troubles, that share a signature. */
export interface Problem {
  readonly signature: string;
  readonly sort: "failure" | "known" | "harness";
  /** The first test or phase that had it. A trouble outside any has only its message. */
  readonly first: Judged | string;
  /** One for each time that it came. */
  readonly iterations: number[];
  /** How often it came in each test. */
  readonly tests: Map<string, number>;
  /** Where the evidence of its first few times is, within the run's folder. */
  readonly evidence: string[];
}

const EVIDENCE_LISTED = 3;

export function nameOf(event: Judged): string {
  return event.type === "iteration" ? event.test : `(${event.phase})`;
}

/** A run's distinct problems, in the order of their first coming. */
export class Problems {
  /** The one that the last verdict was filed under, if it had any. */
  latest: Problem | undefined;
  private readonly byKey = new Map<string, Problem>();

  of(...sorts: readonly Problem["sort"][]): Problem[] {
    return sorts.flatMap((sort) => [...this.byKey.values()].filter((problem) => problem.sort === sort));
  }

  addVerdict(event: Judged): void {
    const { findings, errors, known, iteration } = event;
    const [[finding], [error]] = [findings, errors];
    const file = (sort: Problem["sort"], signature: string): void => {
      this.latest = this.file(sort, signature, event, iteration, nameOf(event));
    };
    this.latest = undefined;
    if (finding)
      file(known === undefined ? "failure" : "known", finding.signature ?? signatureOf(finding, findings));
    // A failure outranks an error, but a known one does not.
    if (error && (!finding || known !== undefined)) file("harness", signatureOfError(error.message));
  }

  addError(message: string, iteration: number): Problem {
    return this.file("harness", signatureOfError(message), message, iteration, "(run)");
  }

  addEvidence(folder: string): void {
    if (this.latest && this.latest.evidence.length < EVIDENCE_LISTED) this.latest.evidence.push(folder);
  }

  private file(
    sort: Problem["sort"],
    signature: string,
    first: Problem["first"],
    iteration: number,
    test: string,
  ): Problem {
    const key = `${sort} ${signature}`;
    const problem: Problem = this.byKey.get(key) ?? {
      signature,
      sort,
      first,
      iterations: [],
      tests: new Map(),
      evidence: [],
    };
    this.byKey.set(key, problem);
    problem.iterations.push(iteration);
    problem.tests.set(test, (problem.tests.get(test) ?? 0) + 1);
    return problem;
  }
}
