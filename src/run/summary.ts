import type { ChurnEvent, FailureKind, IterationEvent, PhaseEvent, RunEvent } from "./events.js";
import { FORMAT } from "./events.js";

export interface Failure {
  /** For a failure at boot, in a rebuild or at shutdown, the iteration before it. */
  readonly iteration: number;
  /** The test's name, or `(boot)`, `(rebuild)` or `(shutdown)`. */
  readonly test: string;
  readonly kind: FailureKind;
  readonly message: string;
}

/** What `summary.json` holds. */
export interface Summary {
  readonly format: number;
  readonly seed: string;
  readonly verdict: "pass" | "fail" | "error" | "interrupted";
  readonly iterations: number;
  readonly passed: number;
  readonly failed: number;
  readonly errors: number;
  readonly skipped: number;
  readonly known: number;
  readonly failures: readonly Failure[];
}

export interface TestTotals {
  readonly counts: Record<IterationEvent["verdict"], number>;
  totalMs: number;
  slowestMs: number;
}

export function nameOf(event: IterationEvent | PhaseEvent): string {
  return event.type === "iteration" ? event.test : `(${event.phase})`;
}

/** All that is counted about a run, derived from its journal's events and from nothing else. */
export class Tally {
  readonly tests = new Map<string, TestTotals>();
  readonly excused = new Map<string, number>();
  /** For each test that left late churn: how often, and the latest of it. */
  readonly churn = new Map<string, { readonly times: number; readonly worst: ChurnEvent }>();
  private readonly failures: Failure[] = [];
  private readonly counts = { iterations: 0, passed: 0, errors: 0, skipped: 0 };
  private seed = "";
  private finished = false;

  add(event: RunEvent): void {
    if (event.type === "start") this.seed = event.seed;
    else if (event.type === "end") this.finished = !event.interrupted;
    else if (event.type === "churn") this.addChurn(event);
    else if (event.type === "error") this.counts.errors++;
    else if (event.type === "iteration" || event.type === "phase") this.addOutcome(event);
  }

  get summary(): Summary {
    const { iterations, passed, errors, skipped } = this.counts;
    const failed = this.failures.length;
    // A run in which no test passed has shown nothing, so it is not green.
    const judged = failed > 0 ? "fail" : errors > 0 || passed === 0 ? "error" : "pass";
    const verdict = this.finished ? judged : "interrupted";
    const { seed, failures } = this;
    return { format: FORMAT, seed, verdict, iterations, passed, failed, errors, skipped, known: 0, failures };
  }

  private addChurn(event: ChurnEvent): void {
    const { times = 0, worst = event } = this.churn.get(event.test) ?? {};
    this.churn.set(event.test, { times: times + 1, worst: event.lateMs > worst.lateMs ? event : worst });
  }

  private addOutcome(event: IterationEvent | PhaseEvent): void {
    const { iteration, verdict, findings, ms } = event;
    const [first] = findings;
    if (first)
      this.failures.push({ iteration, test: nameOf(event), kind: first.kind, message: first.message });
    if (verdict === "error") this.counts.errors++;
    for (const [label, count] of Object.entries(event.excused)) {
      this.excused.set(label, (this.excused.get(label) ?? 0) + count);
    }
    if (event.type === "phase") return;
    this.counts.iterations++;
    if (verdict === "pass") this.counts.passed++;
    if (verdict === "skip") this.counts.skipped++;
    const totals = this.tests.get(event.test) ?? {
      counts: { pass: 0, fail: 0, error: 0, skip: 0 },
      totalMs: 0,
      slowestMs: 0,
    };
    totals.counts[verdict]++;
    totals.totalMs += ms;
    totals.slowestMs = Math.max(totals.slowestMs, ms);
    this.tests.set(event.test, totals);
  }
}
