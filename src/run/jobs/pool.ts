import type { RunOptions } from "../../../generated/specs.js";
import { allFinished } from "../../base/deadline.js";
import type { Recorder } from "../../journal/recorder.js";
import { shardText, shareOf, split, WHOLE } from "../../journal/shard.js";
import type { Hooks } from "../hooks.js";
import { isNewProblem } from "../judge/verdict.js";
import { LEAST_LOG_BUDGET_BYTES, type Options } from "../plan/options.js";
import type { Plan } from "../plan/plan.js";
import { storedOptions } from "../plan/setup.js";
import { Job } from "./job.js";
import { keepJointLog } from "./joint-log.js";

/** The jobs' own logs and evidence have one half of the budget, and the run's the other. */
export function ownLogBudget({ jobs, logBudget }: Options): number {
  return jobs > 1 ? logBudget / 2 : logBudget;
}

/** The jobs of a run. Each has a shard of its tests. */
export class JobPool {
  private readonly jobs: readonly Job[];

  constructor(
    private readonly options: Options,
    private readonly plan: Plan,
    private readonly recorder: Recorder,
  ) {
    this.jobs = Array.from({ length: options.jobs }, (_, at) => new Job(at + 1, recorder));
  }

  /** The jobs of a run that was killed have outlived it by a few events. */
  async catchUp(signal: AbortSignal | undefined): Promise<void> {
    for (const job of this.jobs) await job.catchUp(signal);
    for (const job of this.jobs) job.requireWhole();
  }

  async run(hooks: Hooks, interrupt: AbortSignal): Promise<void> {
    const { jobs, plan, recorder } = this;
    if (interrupt.aborted) return;
    const { iterations, total = iterations, durationMs } = plan.limit;
    const shards = split(plan.shard ?? WHOLE, jobs.length);
    const onInterrupt = (): void => {
      for (const job of jobs) job.stop("interrupt");
    };
    let hasFailed = false;
    recorder.listen((event) => {
      if (!plan.untilFail || hasFailed || (event.type !== "iteration" && event.type !== "phase")) return;
      hasFailed = isNewProblem(event);
      for (const job of hasFailed ? jobs : []) if (job.number !== event.job) job.stop("dismiss");
    });
    interrupt.addEventListener("abort", onInterrupt);
    const finishLog = keepJointLog(jobs, recorder);
    const shared = this.sharedOptions(total, durationMs);
    try {
      await allFinished(
        jobs.map(async (job, at) => {
          const shard = shards[at] ?? WHOLE;
          if (job.isDone(total && shareOf(shard, total), durationMs)) return;
          const hosts = plan.hostsOfJobs?.[at];
          await job.run({ ...shared, hosts, shard: shardText(shard) }, (mishap) =>
            hooks.afterFailure(mishap, interrupt),
          );
        }),
      );
    } finally {
      interrupt.removeEventListener("abort", onInterrupt);
      await finishLog();
    }
  }

  /** What is done once for the whole run is left out. */
  private sharedOptions(iterations: number | undefined, durationMs: number | undefined): RunOptions {
    const { options, recorder } = this;
    const { jobs, out, resume, shrink, shrinkBudget, onFailure, onEnd, ...shared } = storedOptions(
      recorder.folder,
    );
    const budget = Math.max(LEAST_LOG_BUDGET_BYTES, Math.floor(ownLogBudget(options) / options.jobs));
    const limit = options.once
      ? {}
      : { iterations, duration: durationMs ? (`${durationMs}ms` as const) : undefined };
    return { ...shared, ...limit, set: options.set, logBudget: `${budget}B` };
  }
}
