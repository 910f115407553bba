import { join } from "node:path";
import { backendType, createBackend } from "../../backends/index.js";
import { allFinished } from "../../base/deadline.js";
import { HarnessError, UsageError } from "../../base/errors.js";
import type { Finding, Judged } from "../../journal/events.js";
import { keyOfProblem, nameOf, type Problem } from "../../journal/problems.js";
import type { RunFolder } from "../../journal/run-folder.js";
import { describes, entriesFor } from "../../journal/signature.js";
import type { Execution } from "../../run/execute.js";
import { whyLeftOut } from "../../run/plan/applicability.js";
import { type Options, parseOptions } from "../../run/plan/options.js";
import { planRun } from "../../run/plan/plan.js";
import { knownSince, storedCluster } from "../../run/plan/setup.js";
import type { System } from "../../system/system.js";
import { planScript } from "../replay-plan.js";
import { leadUpsTo } from "../script.js";
import { homeOf, type PastRun, signaturesOf } from "../trials.js";
import { ShrinkAttempts } from "./attempts.js";
import { Delivery, type Subject } from "./delivery.js";
import type { Sequence } from "./moves.js";
import type { Shrunk } from "./result.js";
import { type Attempt, type Rate, Search } from "./search.js";
import { SimplerTests } from "./simpler-tests.js";

/** Beside the written test: the folder of a run in which it failed. */
export const EXAMPLE_RUN = "run";
/** The rest of the budget is kept for trying the written test. */
const SEARCH_SHARE = 0.8;
/** It is tried so many times, or only so many if it fails every time. */
const [FINAL_TRIES, TRIES_IF_CERTAIN] = [20, 5];
/** One that has passed so many times, and never failed, is given up. */
const TRIES_IN_VAIN = 12;

export type Progress =
  | { readonly type: "begin"; readonly number: number; readonly signature: string; readonly outOf: number }
  | { readonly type: "try" | "better" | "disproved"; readonly sequence: Sequence }
  | { readonly type: "trouble"; readonly message: string }
  | { readonly type: "measure"; readonly rate: Rate };

export interface Shrinking extends Pick<Execution, "signal" | "guard" | "wrappersFor"> {
  readonly folder: RunFolder;
  readonly past: PastRun;
  /** Which distinct failure, from 1. */
  readonly number: number;
  readonly budgetMs: number;
  /** Settings that the run's folder does not hold. */
  readonly set?: Options["set"];
  /** How many tries may be under way at once. */
  readonly jobs: number;
  readonly load: (options: Options) => Promise<System>;
  /** Is called before any code of a test is. */
  readonly onSystem?: (system: System) => void;
  readonly onProgress?: (progress: Progress) => void;
}

function problemAt({ past, number, folder }: Shrinking): Problem {
  const problems = past.tally.problems.of("failure", "known");
  const chosen = problems[number - 1];
  if (chosen) return chosen;
  if (problems.length === 0) throw new UsageError(`the run in ${folder.path} has no failure to shrink.`);
  const listed = problems.map((problem, at) => `${at + 1}. ${problem.signature}`);
  throw new UsageError(
    [`--failure ${number}: the distinct failures of ${folder.path} are`, ...listed].join("\n"),
  );
}

/** Resolves with whether `work` ended by itself. */
async function until(signal: AbortSignal, work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (!signal.aborted || error !== signal.reason) throw error;
    return false;
  }
}

class Shrinker {
  private readonly delivery: Delivery;
  private readonly attempts: ShrinkAttempts;
  private readonly search: Search;
  private readonly deadlines: NodeJS.Timeout[] = [];
  private readonly whole: AbortSignal;
  private readonly searching: AbortSignal;
  private hadTrouble = false;

  constructor(
    private readonly shrinking: Shrinking,
    private readonly subject: Subject,
  ) {
    const { folder, number, guard, wrappersFor, past, budgetMs, onProgress } = shrinking;
    // A new failure still counts if it has been listed as known since, but not where the run would have excused it too.
    const added = knownSince(folder, subject.system);
    const keyOf = (signature: string, isKnown: boolean): string =>
      isKnown && past.tally.problems.isSplit(signature) ? `known ${signature}` : signature;
    const shows = (event: Judged): boolean => {
      const isListedSince = (finding: Finding): boolean =>
        entriesFor(nameOf(event), added).some(
          (entry) => entry.reason === finding.known && describes(entry, finding, event.findings),
        );
      const findings = subject.wasKnown
        ? event.findings
        : event.findings
            .filter((finding) => finding.known === undefined || isListedSince(finding))
            .map((finding) => ({ ...finding, known: undefined }));
      const isShown = signaturesOf({ ...event, findings }, keyOf).includes(subject.signature);
      if (isShown) this.delivery.isKnown = event.known !== undefined;
      return isShown;
    };
    this.attempts = new ShrinkAttempts(shows, folder.path, { guard, wrappersFor });
    [this.whole, this.searching] = [this.after(budgetMs), this.after(SEARCH_SHARE * budgetMs)];
    const { system, lacks } = subject;
    const applies = (name: string): boolean =>
      system.tests.some((test) => test.name === name && !whyLeftOut(test, system, lacks));
    const onBetter = (sequence: Sequence): void => {
      this.delivery.offer(sequence, false);
      onProgress?.({ type: "better", sequence });
    };
    this.search = new Search(
      { attempt: (steps) => this.attempt(steps), onBetter, jobs: shrinking.jobs },
      new SimplerTests(past.trials, applies),
    );
    this.delivery = new Delivery(folder, number, subject, (steps) => this.search.rateOf(steps));
  }

  async run(): Promise<Shrunk> {
    const { search, delivery } = this;
    const { leadUp, rivals } = this.subject;
    try {
      const wasThorough = await until(this.whole, () => search.reproduce(leadUp, ...rivals));
      if (!search.best) return delivery.resultFor(leadUp, wasThorough);
      const isFinished = await until(this.searching, () => search.reduce());
      // A sequence may have failed once by luck. Then the one before it is delivered.
      for (const steps of search.accepted.toReversed()) {
        const isLast = steps === search.best && isFinished && !this.hadTrouble;
        const { result, options } = delivery.offer(steps, isLast);
        const measured = options ? await this.measure(result, parseOptions(options)) : result;
        if (measured.failed > 0) return measured;
        this.shrinking.onProgress?.({ type: "disproved", sequence: steps });
      }
      return delivery.withdraw() ?? { ...delivery.resultFor(leadUp, !this.whole.aborted), failed: 0 };
    } finally {
      delivery.end();
      for (const deadline of this.deadlines) clearTimeout(deadline);
    }
  }

  private after(ms: number): AbortSignal {
    const late = new AbortController();
    this.deadlines.push(setTimeout(() => late.abort(), ms));
    const { signal } = this.shrinking;
    return AbortSignal.any([late.signal, ...(signal ? [signal] : [])]);
  }

  private async attempt(steps: Sequence): Promise<Attempt> {
    const { system, cluster, leadUp } = this.subject;
    this.shrinking.onProgress?.({ type: "try", sequence: steps });
    const signal = this.search.best ? this.searching : this.whole;
    const plan: typeof planRun = (...rest) => planScript({ steps, isWhole: false }, ...rest);
    return this.attempts
      .attempt({ system, options: parseOptions(cluster), signal, plan })
      .catch((error: unknown) => {
        // A test may throw once the one before it is gone. But all that led up to the failure must be playable.
        if (steps === leadUp && !this.search.best) throw error;
        this.tellOf(error);
        return { prepared: 0, isSpoilt: true };
      });
  }

  private tellOf(error: unknown): void {
    if (!(error instanceof HarnessError)) throw error;
    this.hadTrouble = true;
    this.shrinking.onProgress?.({ type: "trouble", message: error.message });
  }

  /** The rate that is reported is that of the written test, in tries that played no part in choosing it. */
  private async measure(found: Shrunk, options: Options): Promise<Shrunk> {
    const { shrinking, delivery, whole: signal } = this;
    const system = await shrinking.load(options);
    const rate = { failed: 0, tried: 0 };
    await until(signal, async () => {
      const left = (): number =>
        (rate.failed === rate.tried ? TRIES_IF_CERTAIN : rate.failed === 0 ? TRIES_IN_VAIN : FINAL_TRIES) -
        rate.tried;
      while (left() > 0) {
        shrinking.onProgress?.({ type: "measure", rate });
        const keepAs = rate.failed === 0 ? join(delivery.path, EXAMPLE_RUN) : undefined;
        const tries = Array.from({ length: Math.min(shrinking.jobs, left()) }, () =>
          this.attempts.attempt({ system, options, plan: planRun, signal, keepAs }),
        );
        // A try that fails ends sooner, so a batch that is cut short must not count at all.
        for (const { failedAfter } of await allFinished(tries)) {
          rate.tried++;
          if (failedAfter !== undefined) rate.failed++;
        }
      }
    }).catch((error: unknown) => this.tellOf(error));
    // A few tries that were cut short say less than the search's own.
    return delivery.save(
      rate.tried >= Math.min(TRIES_IF_CERTAIN, found.tried) ? { ...found, ...rate } : found,
    );
  }
}

/** The result has no `test` if the failure never came again. */
export async function shrink(shrinking: Shrinking): Promise<Shrunk> {
  const { folder, past, number, onSystem, onProgress } = shrinking;
  const problem = problemAt(shrinking);
  const signature = keyOfProblem(past.tally.problems, problem);
  const [leadUp, ...others] = leadUpsTo(past.trials, signature);
  if (!leadUp)
    throw new UsageError(`failure ${number} came as the cluster booted, so it needs no test at all.`);
  const cluster = storedCluster(homeOf(folder, past, leadUp), shrinking.set);
  const system = await shrinking.load(parseOptions(cluster));
  const { lacks } = await createBackend(system.backend, system);
  onSystem?.(system);
  onProgress?.({ type: "begin", number, signature, outOf: leadUp.length });
  // The hosts of one cluster serve one try at a time.
  const { shareHosts, whyOneJob } = backendType(system.backend);
  const jobs = shareHosts || whyOneJob?.(system) ? 1 : shrinking.jobs;
  const isAtEnd = !past.trials.some(({ signatures }) => signatures.includes(signature));
  const rivals = others.filter(([first]) => first?.job === leadUp[0]?.job);
  return new Shrinker(
    { ...shrinking, jobs },
    { signature, leadUp, rivals, cluster, system, lacks, isAtEnd, wasKnown: problem.sort === "known" },
  ).run();
}
