import type { Test } from "../../system/model.js";
import { hasItems, type IterationDraws } from "./draws.js";

export interface Turn {
  readonly iteration: number;
  readonly draws: IterationDraws;
  /** Whether a test can run in the cluster's present state. */
  isEligible(test: Test): boolean;
}

/** How the cluster is to stand before a test. */
export interface ClusterSetup {
  /** Whether it is to be a new one. */
  readonly isFresh?: boolean;
  /** For a boot just before the test: each node's share of a processor. */
  readonly speeds?: Readonly<Record<string, number>>;
  readonly down?: readonly string[];
  /** The next test is to follow at once, with no listening for late churn. */
  readonly isHurried?: boolean;
}

/** Chooses each iteration's test. One that is not eligible gets the cluster prepared for it. */
export interface Scheduler {
  /** Nothing, once it has no more to run. */
  next(turn: Turn): Test | undefined;
  /** This test has shown that it can never run here, or on this role. Returns whether the run can go on. */
  retire(test: Test, role?: string): boolean;
  setupFor?(iteration: number): ClusterSetup | undefined;
}

/** These tests without one, or without one of its roles. */
export function withoutRetired(tests: readonly Test[], { name }: Test, role: string | undefined): Test[] {
  return tests.flatMap((test) => {
    const roles = role === undefined ? [] : (test.roles ?? []).filter((other) => other !== role);
    return test.name !== name ? test : roles.length > 0 ? { ...test, roles } : [];
  });
}

export class RandomScheduler implements Scheduler {
  constructor(private tests: readonly Test[]) {}

  next({ draws, isEligible }: Turn): Test | undefined {
    const eligible = this.tests.filter(isEligible);
    const names = (eligible.length > 0 ? eligible : this.tests).flatMap(({ name, weight }) =>
      Array<string>(weight).fill(name),
    );
    const drawn = hasItems(names) ? draws.choose("test", "test", names) : undefined;
    return this.tests.find(({ name }) => name === drawn);
  }

  retire(test: Test, role?: string): boolean {
    this.tests = withoutRetired(this.tests, test, role);
    return this.tests.length > 0;
  }
}

/** Runs tests in the order given: once through, or over and over. */
export class ListScheduler implements Scheduler {
  private broken = false;

  constructor(
    private tests: readonly Test[],
    private readonly repeats: boolean,
  ) {}

  next({ iteration }: Turn): Test | undefined {
    if (!this.repeats) return this.tests[iteration - 1];
    return this.broken ? undefined : this.tests[(iteration - 1) % this.tests.length];
  }

  /** A sequence with a test left out is another sequence, so it ends. */
  retire(test: Test, role?: string): boolean {
    if (!this.repeats) return true;
    const left = withoutRetired(this.tests, test, role);
    this.broken = left.length < this.tests.length;
    this.tests = left;
    return !this.broken;
  }
}
