import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { deferred, race, TIMED_OUT } from "../../base/deadline.js";
import { codeOf, HarnessError, messageOf } from "../../base/errors.js";
import { packageFile } from "../../base/package-files.js";
import type { ModelName } from "../../history/checkers/index.js";
import { overBudget } from "../../history/linearizability/linearizable.js";
import type { Budget, Judgement, Operation } from "../../history/operation.js";

/** For starting the thread and for the counter-example. Only a model that loops gets past it. */
const GRACE_MS = 10_000;
const LEAST_HEAP_MB = 64;

/** A user's model is loaded from its file: the default export, or the `model` of the workload with that name. */
export type ModelSource = ModelName | { readonly file: string; readonly workload?: string };

export interface CheckerSetup {
  readonly model: ModelSource;
  readonly budget: Budget;
}

/** Checks histories in a thread of its own, so that no check holds up the caller or takes its memory. */
export class CheckerClient {
  private thread: Worker | undefined;
  private readonly turns = pLimit(1);

  constructor(private readonly setup: CheckerSetup) {}

  /** Rejects only if the model itself is at fault. */
  check(operations: readonly Operation[]): Promise<Judgement> {
    return this.turns(async () => {
      const { budget } = this.setup;
      this.thread ??= new Worker(packageFile("dist/src/run/workload/checker-thread.js"), {
        workerData: this.setup,
        execArgv: [],
        resourceLimits: {
          maxOldGenerationSizeMb: Math.max(LEAST_HEAP_MB, budget.bytes / 2 ** 20),
          maxYoungGenerationSizeMb: 16,
        },
      }).on("error", () => {});
      const { thread } = this;
      const answer = deferred<Judgement>();
      const ended = (): void => answer.reject(new Error("its thread ended"));
      thread
        .once("message", answer.resolve)
        .once("error", answer.reject)
        .once("exit", ended)
        .postMessage(operations);
      try {
        const judgement = await race(answer.promise, budget.ms + GRACE_MS);
        if (judgement !== TIMED_OUT) return judgement;
        await this.close();
        return overBudget("ms", budget);
      } catch (error) {
        await this.close();
        if (codeOf(error) === "ERR_WORKER_OUT_OF_MEMORY") return overBudget("bytes", budget);
        throw new HarnessError(`the history could not be checked: ${messageOf(error)}`);
      } finally {
        thread.off("message", answer.resolve).off("error", answer.reject).off("exit", ended);
      }
    });
  }

  async close(): Promise<void> {
    const { thread } = this;
    this.thread = undefined;
    await thread?.terminate();
  }
}
