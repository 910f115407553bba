import type { Judged } from "./events.js";
import { signatureOf, signatureOfError } from "./signature.js";

/** All the failures, or all the harness's troubles, that share a signature. */
export interface Problem {
  readonly signature: string;
  /** Those of all the findings of its first coming, which are shown with it. */
  readonly signatures: readonly string[];
  readonly sort: "failure" | "known" | "harness";
  /** The first test or phase that had it. A trouble outside any has only its message. */
  readonly first: Judged | string;
  /** One for each time that it came. */
  readonly iterations: number[];
  /** How often it came in each test. */
  readonly tests: Map<string, number>;
  /** Where the evidence of its first few times is, within the run's folder. */
  readonly evidence: string[];
  /** The captures to play back, of the first time that has any. */
  playback?: readonly string[];
}

const EVIDENCE_LISTED = 3;

export function nameOf(event: Judged): string {
  return event.type === "iteration" ? event.test : `(${event.phase})`;
}

/** A run's distinct problems, in the order of their first coming. */
export class Problems {
  /** The one that the last verdict was filed under, if it had any. */
  latest: Problem | undefined;
  private readonly all: Problem[] = [];
  /** For each sort and signature, the problem that it was first shown with. */
  private readonly shownWith = new Map<string, Problem>();

  of(...sorts: readonly Problem["sort"][]): Problem[] {
    return sorts.flatMap((sort) => this.all.filter((problem) => problem.sort === sort));
  }

  addVerdict(event: Judged): void {
    const { errors, known, iteration } = event;
    const file = (sort: Problem["sort"], signature: string, signatures = [signature]): void => {
      this.latest = this.file({ sort, signature, signatures, first: event }, iteration, nameOf(event));
    };
    this.latest = undefined;
    const counted = event.findings.filter((finding) => finding.known === undefined || known !== undefined);
    const signatures = [
      ...new Set(counted.map((finding) => finding.signature ?? signatureOf(finding, counted))),
    ];
    const sort = known === undefined ? "failure" : "known";
    const lead = this.mostTelling(sort, signatures);
    if (lead) file(sort, lead, signatures);
    // A failure outranks an error, but a known one does not.
    if (errors[0] && (!lead || known !== undefined)) file("harness", signatureOfError(errors[0].message));
  }

  addError(message: string, iteration: number): void {
    const signature = signatureOfError(message);
    this.file({ sort: "harness", signature, signatures: [signature], first: message }, iteration, "(run)");
  }

  addEvidence(folder: string, playback?: readonly string[]): void {
    if (this.latest && playback) this.latest.playback ??= playback;
    if (this.latest && this.latest.evidence.length < EVIDENCE_LISTED) this.latest.evidence.push(folder);
  }

  /** A rare failure must not vanish among the copies of a frequent one that came in the same test. */
  private mostTelling(sort: Problem["sort"], signatures: readonly string[]): string | undefined {
    const timesOf = (signature: string): number =>
      this.shownWith.get(`${sort} ${signature}`)?.iterations.length ?? 0;
    const [rarest] = signatures.toSorted((a, b) => timesOf(a) - timesOf(b));
    return rarest && (this.shownWith.get(`${sort} ${rarest}`)?.signature ?? rarest);
  }

  private file(
    found: Pick<Problem, "sort" | "signature" | "signatures" | "first">,
    iteration: number,
    test: string,
  ): Problem {
    const { sort, signature, signatures } = found;
    let problem = this.shownWith.get(`${sort} ${signature}`);
    if (!problem) {
      problem = { ...found, iterations: [], tests: new Map(), evidence: [] };
      this.all.push(problem);
      for (const key of signatures.map((one) => `${sort} ${one}`))
        if (!this.shownWith.has(key)) this.shownWith.set(key, problem);
    }
    problem.iterations.push(iteration);
    problem.tests.set(test, (problem.tests.get(test) ?? 0) + 1);
    return problem;
  }
}
