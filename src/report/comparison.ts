import type { Problem } from "../journal/problems.js";
import type { RecordedRun } from "./recorded-run.js";
import { describeSlowdown, LEAST_SAMPLES, recoveriesOf, type Slowdown, slowdownOf } from "./slowdown.js";
import { plural } from "./wording.js";

/** A problem of one run, with a signature in it that the other run never had. */
interface Difference {
  readonly problem: Problem;
  readonly signature: string;
}

/** What differs between a run and an older one. */
export interface Comparison {
  readonly old: RecordedRun;
  readonly newFailures: readonly Difference[];
  /** The old run's failures that did not come. */
  readonly absent: readonly Difference[];
  readonly slower: ReadonlyMap<string, Slowdown>;
  /** How many tests passed often enough in both runs for their times to be compared, and how many did not. */
  readonly compared: number;
  readonly tooRare: number;
}

function onlyIn(run: RecordedRun, other: RecordedRun): Difference[] {
  const shared = new Set(other.tally.problems.of("failure", "known").flatMap(({ signatures }) => signatures));
  return run.tally.problems.of("failure", "known").flatMap((problem) => {
    const signature = [problem.signature, ...problem.signatures].find((one) => !shared.has(one));
    return signature ? { problem, signature } : [];
  });
}

export function compareRuns(run: RecordedRun, old: RecordedRun): Comparison {
  const earlier = recoveriesOf(old.played);
  const pairs = [...recoveriesOf(run.played)].map(([test, after]) => ({
    test,
    before: earlier.get(test) ?? [],
    after,
  }));
  const compared = pairs.filter(
    ({ before, after }) => Math.min(before.length, after.length) >= LEAST_SAMPLES,
  );
  const slower = compared.flatMap(({ test, before, after }): [string, Slowdown][] => {
    const slowdown = slowdownOf(before, after);
    return slowdown ? [[test, slowdown]] : [];
  });
  return {
    old,
    newFailures: onlyIn(run, old),
    absent: onlyIn(old, run),
    slower: new Map(slower),
    compared: compared.length,
    tooRare: pairs.length - compared.length,
  };
}

/** The comparison as lists, each under a heading that is a whole statement. */
export function comparisonLists(
  run: RecordedRun,
  { old, newFailures, absent, slower, compared, tooRare }: Comparison,
): [string, string[]][] {
  const counted = ({ signature, problem: { iterations } }: Difference): string =>
    `${signature} (${plural(iterations.length, "time")})`;
  const heading = (count: number, one: string, many: string): string =>
    `${count || "No"} ${count > 1 ? many : one}`;
  const differences = (["system", "backend", "nodes"] as const).flatMap((key) =>
    run.start[key] === old.start[key] ? [] : `${key}: ${old.start[key]} then, ${run.start[key]} now`,
  );
  const lists: [string, string[]][] = [
    [heading(newFailures.length, "new failure", "new failures"), newFailures.map(counted)],
    [
      compared === 0
        ? "No recovery times could be compared"
        : `${heading(slower.size, "slower recovery", "slower recoveries")} among ${plural(compared, "test")}`,
      [...slower].map(([test, slowdown]) => `${test}: ${describeSlowdown(slowdown)}`),
    ],
  ];
  if (tooRare > 0)
    lists.push([
      `${plural(tooRare, "test")} did not pass ${LEAST_SAMPLES} times in both runs, which a comparison needs`,
      [],
    ]);
  if (absent.length > 0)
    lists.push([`${plural(absent.length, "old failure")} did not come`, absent.map(counted)]);
  if (differences.length > 0) lists.push(["The runs were not set up alike", differences]);
  return lists;
}
