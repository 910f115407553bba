import { mkdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { UsageError } from "../../errors.js";
import type { Execution } from "../../run/execute.js";
import type { Options, RunOptions } from "../../run/options.js";
import { parseOptions, repeatArguments } from "../../run/options.js";
import { planRun } from "../../run/plan.js";
import type { RunFolder } from "../../run/storage/run-folder.js";
import { writeJson, writeWhole } from "../../run/storage/run-folder.js";
import { storedCluster } from "../../run/storage/setup.js";
import type { System } from "../../system/model.js";
import { planScript } from "../reenactment.js";
import { leadUpTo } from "../script.js";
import type { PastRun } from "../trials.js";
import type { Sequence } from "./moves.js";
import { slowNodesOf } from "./moves.js";
import { Rehearsals } from "./rehearsals.js";
import type { Shrunk } from "./result.js";
import { RESULT_FILE, RESULT_FORMAT } from "./result.js";
import type { Rate } from "./search.js";
import { Search } from "./search.js";
import { testFileText, testNameFor } from "./test-file.js";
import { Understudies } from "./understudies.js";

/** Beside the written test: the folder of a run in which it failed. */
export const EXAMPLE_RUN = "run";
/** The rest of the budget is kept for trying the written test. */
const SEARCH_SHARE = 0.8;
/** It is tried so many times, or only so many if it fails every time. */
const [FINAL_TRIES, TRIES_IF_CERTAIN] = [20, 5];

export type Progress =
  | { readonly type: "begin"; readonly number: number; readonly signature: string; readonly outOf: number }
  | { readonly type: "try" | "better"; readonly sequence: Sequence }
  | { readonly type: "measure"; readonly rate: Rate };

export interface Shrinking extends Pick<Execution, "signal" | "guard"> {
  readonly folder: RunFolder;
  readonly past: PastRun;
  /** Which distinct failure, from 1. */
  readonly number: number;
  readonly budgetMs: number;
  readonly load: (options: Options) => Promise<System>;
  /** Is called before any code of a test is. */
  readonly onSystem?: (system: System) => void;
  readonly onProgress?: (progress: Progress) => void;
}

function signatureAt({ past, number, folder }: Shrinking): string {
  const problems = past.tally.problems.of("failure", "known");
  const signature = problems[number - 1]?.signature;
  if (signature) return signature;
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
  private readonly path: string;
  private readonly rehearsals: Rehearsals;
  private readonly search: Search;
  private readonly deadlines: NodeJS.Timeout[] = [];
  private readonly whole: AbortSignal;
  private readonly searching: AbortSignal;

  constructor(
    private readonly shrinking: Shrinking,
    private readonly signature: string,
    private readonly leadUp: Sequence,
    private readonly cluster: RunOptions,
    private readonly system: System,
  ) {
    const { folder, number, guard, past, budgetMs, onProgress } = shrinking;
    this.path = join(folder.shrunk, `${number}`);
    this.rehearsals = new Rehearsals(signature, join(folder.path, `.try-${process.pid}`), guard);
    [this.whole, this.searching] = [this.after(budgetMs), this.after(SEARCH_SHARE * budgetMs)];
    const options = parseOptions(cluster);
    const attempt = (steps: Sequence): ReturnType<Rehearsals["attempt"]> => {
      onProgress?.({ type: "try", sequence: steps });
      const signal = this.search.best ? this.searching : this.whole;
      return this.rehearsals.attempt({
        system,
        options,
        signal,
        plan: (...rest) => planScript({ steps, isWhole: false }, ...rest),
      });
    };
    const onBetter = (sequence: Sequence): void => onProgress?.({ type: "better", sequence });
    this.search = new Search({ attempt, onBetter }, new Understudies(past.trials));
  }

  async run(): Promise<Shrunk> {
    const { search, leadUp } = this;
    try {
      const wasThorough = await until(this.whole, () => search.reproduce(leadUp));
      if (!search.best) return this.resultFor(leadUp, wasThorough);
      const isFinished = await until(this.searching, () => search.reduce());
      return await this.deliver(search.best, isFinished);
    } catch (error) {
      // The harness's trouble does not undo what was found before it.
      if (search.best) this.write(search.best, false);
      throw error;
    } finally {
      for (const deadline of this.deadlines) clearTimeout(deadline);
    }
  }

  private after(ms: number): AbortSignal {
    const late = new AbortController();
    this.deadlines.push(setTimeout(() => late.abort(), ms));
    const { signal } = this.shrinking;
    return AbortSignal.any([late.signal, ...(signal ? [signal] : [])]);
  }

  /** The options under which a sequence is to be run: with the settings that its boot drew, and no seed. */
  private optionsFor(steps: Sequence, isMixed: boolean): RunOptions {
    const { cluster, system } = this;
    const speeds = isMixed ? "mixed" : system.speeds === "mixed" ? "equal" : undefined;
    return { ...cluster, seed: undefined, speeds, set: { ...steps[0]?.boot.settings, ...cluster.set } };
  }

  private resultFor(steps: Sequence, isFinished: boolean): Shrunk {
    const [sequence, slow] = [steps.map(({ test }) => test), slowNodesOf(steps)];
    const { failed, tried } = this.search.rateOf(steps);
    const options = parseOptions({ ...this.optionsFor(steps, Object.keys(slow).length > 0), sequence });
    const args = [...repeatArguments(options), "--until-fail"];
    const { signature, leadUp } = this;
    return {
      format: RESULT_FORMAT,
      signature,
      outOf: leadUp.length,
      sequence,
      slow,
      failed,
      tried,
      isFinished,
      args,
    };
  }

  /** Returns the result, and the options that run the written test once. */
  private write(steps: Sequence, isFinished: boolean): [Shrunk, RunOptions] {
    const { path, system, signature, cluster } = this;
    const name = testNameFor(
      steps,
      system.tests.map((test) => test.name),
    );
    const file = join(path, `${name}.ts`);
    rmSync(path, { recursive: true, force: true });
    mkdirSync(path, { recursive: true });
    writeWhole(file, testFileText(name, steps, signature));
    const options = {
      ...this.optionsFor(steps, false),
      test: [...(cluster.test ?? []), file],
      sequence: [name],
    };
    const args = [...repeatArguments({ ...parseOptions(options), test: options.test }), "--until-fail"];
    const result = {
      ...this.resultFor(steps, isFinished),
      test: { file: relative(this.shrinking.folder.path, file), args },
    };
    writeJson(join(path, RESULT_FILE), result);
    return [result, { ...options, iterations: 1, seed: cluster.seed }];
  }

  /** The rate that is reported is that of the written test, in tries that played no part in choosing it. */
  private async deliver(steps: Sequence, isFinished: boolean): Promise<Shrunk> {
    const [found, given] = this.write(steps, isFinished);
    const options = parseOptions(given);
    const system = await this.shrinking.load(options);
    const rate = { failed: 0, tried: 0 };
    await until(this.whole, async () => {
      while (rate.tried < (rate.failed === rate.tried ? TRIES_IF_CERTAIN : FINAL_TRIES)) {
        this.shrinking.onProgress?.({ type: "measure", rate });
        const keepAs = rate.failed === 0 ? join(this.path, EXAMPLE_RUN) : undefined;
        const { failedAfter } = await this.rehearsals.attempt({
          system,
          options,
          plan: planRun,
          signal: this.whole,
          keepAs,
        });
        rate.tried++;
        if (failedAfter !== undefined) rate.failed++;
      }
    });
    // A few tries that were cut short say less than the search's own.
    const result = rate.tried >= Math.min(TRIES_IF_CERTAIN, found.tried) ? { ...found, ...rate } : found;
    writeJson(join(this.path, RESULT_FILE), result);
    return result;
  }
}

/** The result has no `test` if the failure never came again. */
export async function shrink(shrinking: Shrinking): Promise<Shrunk> {
  const { folder, past, number, onSystem, onProgress } = shrinking;
  const signature = signatureAt(shrinking);
  const leadUp = leadUpTo(past.trials, signature);
  if (leadUp.length === 0)
    throw new UsageError(`failure ${number} came as the cluster booted, so it needs no test at all.`);
  const cluster = storedCluster(folder);
  const system = await shrinking.load(parseOptions(cluster));
  onSystem?.(system);
  onProgress?.({ type: "begin", number, signature, outOf: leadUp.length });
  return new Shrinker(shrinking, signature, leadUp, cluster, system).run();
}
