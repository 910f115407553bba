import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { RunOptions } from "../../../generated/specs.js";
import { poll } from "../../base/deadline.js";
import { UsageError } from "../../base/errors.js";
import { describeExit, shellStatus } from "../../base/exit-status.js";
import { packageFile } from "../../base/package-files.js";
import type { JournalEvent } from "../../journal/events.js";
import { readJournal } from "../../journal/journal-file.js";
import { isRunning } from "../../journal/lock.js";
import type { Recorder } from "../../journal/recorder.js";
import { folderAt, type RunFolder } from "../../journal/run-folder.js";
import { hasRoomFor, Tally } from "../../journal/summary.js";
import type { SavedFailure } from "../hooks.js";
import { CHANGEABLE } from "../plan/resumption.js";
import type { Order, Word } from "./protocol.js";
import { jobFolderName, Relay } from "./relay.js";

/** The job of a run that was killed takes a moment to remove its cluster. */
const LEAVING_LIMIT_MS = 60_000;

/** One of a run's clusters. It is a run of its own in a process of its own, so no test's code can harm another. */
export class Job {
  readonly folder: RunFolder;
  private readonly relay: Relay;
  /** What its own journal holds, as far as that has been heard. */
  private readonly own = new Tally();
  private child: ChildProcess | undefined;
  private failure: Omit<SavedFailure, "evidence"> | undefined;
  private isStopped = false;

  constructor(
    readonly number: number,
    private readonly recorder: Recorder,
  ) {
    this.folder = folderAt(join(recorder.folder.path, jobFolderName(number)));
    this.relay = new Relay(number, jobFolderName(number));
  }

  /** Puts on the run's record what the job's journal has beyond it. */
  async catchUp(signal?: AbortSignal): Promise<void> {
    const { folder, number, relay } = this;
    const { jobs } = this.recorder.tally;
    if (existsSync(folder.journal)) {
      await poll(() => !isRunning(folder) || signal?.aborted === true, LEAVING_LIMIT_MS);
      const recorded = jobs.heard.get(number) ?? 0;
      let heard = relay.count;
      for await (const event of readJournal(folder.journal))
        if (heard-- <= 0) this.hear(event, relay.count >= recorded);
    }
  }

  /** A job that had lost tests would run them again under the same numbers. */
  requireWhole(): void {
    const last = this.recorder.tally.jobs.lastTestOf(this.number);
    if (this.own.jobs.lastTestOf(0) < last)
      throw new UsageError(`the run cannot be resumed: ${this.folder.journal} has lost its test ${last}.`);
  }

  isDone(iterations: number | undefined, durationMs: number | undefined): boolean {
    const { own } = this;
    const isFull = !hasRoomFor({ iterations, durationMs }, own.iterations, own.testingMs);
    return iterations === 0 || (own.ending === "finished" && isFull);
  }

  /** Resolves once its process has ended. If that was not as it should be, the run has an error. */
  async run(options: RunOptions, afterFailure: (mishap: SavedFailure) => Promise<void>): Promise<void> {
    let trouble: string | undefined;
    const heardBefore = this.relay.count;
    // Detached, so that Ctrl-C reaches the run alone.
    const child = fork(packageFile("dist/src/app/cli/job-main.js"), {
      detached: true,
      execArgv: [],
      stdio: ["ignore", "inherit", "inherit", "ipc"],
    });
    this.child = child;
    child.on("message", (word: Word) => {
      if (word.type === "event") this.hear(word.event, true);
      else if (word.type === "trouble") trouble = word.message;
      else
        void Promise.resolve(
          this.failure && afterFailure({ ...this.failure, evidence: word.evidence }),
        ).finally(() => this.tell({ type: "go on" }));
    });
    this.tell({ type: "run", options: this.ownOptions(options) });
    const [code, signal] = await once(child, "close");
    await this.catchUp();
    // An end from before it was resumed says nothing of this process.
    const ending = this.relay.count > heardBefore ? this.own.ending : undefined;
    if (!trouble && (ending === "finished" || (ending && this.isStopped))) return;
    const how = ending ? "was interrupted" : `ended with ${describeExit(shellStatus(code, signal))}`;
    this.recorder.write({
      type: "error",
      message: `job ${this.number} ${trouble ? `could not run: ${trouble}` : how}`,
    });
  }

  stop(type: "interrupt" | "dismiss"): void {
    this.isStopped = true;
    this.tell({ type });
  }

  private ownOptions(options: RunOptions): RunOptions {
    const { path } = this.folder;
    if (this.own.start)
      return {
        ...Object.fromEntries(Object.entries(options).filter(([key]) => CHANGEABLE.includes(key))),
        set: options.set,
        resume: path,
      };
    // A job that was killed before it began has left only empty files.
    rmSync(path, { recursive: true, force: true });
    return { ...options, out: path };
  }

  private tell(order: Order): void {
    // If it has gone, its end tells of that.
    if (this.child?.connected) this.child.send(order, () => {});
  }

  private hear(event: JournalEvent, isNews: boolean): void {
    const { recorder, own, number } = this;
    const relayed = this.relay.of(event);
    own.add(event);
    if (!relayed || !isNews) return;
    recorder.relay(relayed);
    if (relayed.type !== "iteration" && relayed.type !== "phase") return;
    const { signature, iterations } = recorder.tally.problems.latestOf(number) ?? {};
    this.failure = { event: relayed, signature, count: iterations?.length };
  }
}
