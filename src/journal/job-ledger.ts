import type { JobEvent, JournalEvent, StartEvent } from "./events.js";
import { WHOLE } from "./shard.js";

/** All that it takes to repeat a job's tests, and to find its folder. */
export type Origin = Pick<StartEvent, "seed" | "mode" | "args" | "folder" | "shard"> &
  Partial<Pick<JobEvent, "within" | "offset">>;

/** Where each job of a run came from and how far it has got. Job 0 is the run itself, and most have no other. */
export class JobLedger {
  /** How far each one's own journal is on record. */
  readonly heard = new Map<number, number>();
  private readonly origins = new Map<number, Origin>();
  private readonly lastTests = new Map<number, number>();
  private readonly going = new Set<number>();

  /** Whether the time before this event was no part of any job's. */
  followsLull({ type, job }: JournalEvent): boolean {
    return type === "job" && (this.going.size === 0 || this.going.has(job));
  }

  add(event: JournalEvent): void {
    const { job } = event;
    this.heard.set(job, event.type === "job" ? event.place : (this.heard.get(job) ?? 0) + 1);
    if (event.type === "start" || event.type === "job") this.origins.set(job, event);
    if (event.type === "job") this.going.add(job);
    else if (event.type === "job-end") this.going.delete(job);
    else if (event.type === "iteration") this.lastTests.set(job, event.iteration);
  }

  originOf(job: number): Origin {
    return this.origins.get(job) ?? { seed: "", mode: "random", args: [] };
  }

  /** The number of the test that was judged last, or 0. */
  lastTestOf(job: number): number {
    return this.lastTests.get(job) ?? 0;
  }

  nextTestOf(job: number): number {
    const [{ shard = WHOLE, offset = 0 }, last] = [this.originOf(job), this.lastTestOf(job)];
    return last > 0 ? last + shard.count : offset + shard.index;
  }

  get highestTest(): number {
    return [...this.lastTests.values()].reduce((a, b) => Math.max(a, b), 0);
  }
}
