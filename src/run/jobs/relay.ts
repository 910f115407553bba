import { posix } from "node:path";
import { type JobEvent, type JournalEvent, NOTHING_SHOWN, type StartEvent } from "../../journal/events.js";

/** Where a job's own folder is, within the run's. */
export function jobFolderName(number: number): string {
  return `jobs/${number}`;
}

/** Turns the events of a run into those of a job in a greater one, each into exactly one. */
export class Relay {
  /** How many events it has been given. */
  count = 0;
  private hasTested = false;
  private start: StartEvent | undefined;

  constructor(
    /** The number of the job or, if the run has jobs itself, of its first. */
    private readonly job: number,
    private readonly within: string,
    private readonly offset = 0,
  ) {}

  /** Nothing, for the beginning and end of a run that has jobs, as those have their own. */
  of(event: JournalEvent): JournalEvent | undefined {
    this.count++;
    this.hasTested ||= event.type === "iteration";
    if (event.type === "start") this.start = event;
    if (!this.start?.jobs) return this.moved(event, this.job);
    if (event.job > 0) return this.moved(event, this.job + event.job - 1);
    return event.type === "error" || event.type === "note" ? this.moved(event, 0) : undefined;
  }

  private moved(event: JournalEvent, job: number): JournalEvent {
    const { time } = event;
    const inside = (path: string): string => posix.join(this.within, path);
    const shifted = (iteration: number): number => (iteration > 0 ? iteration + this.offset : 0);
    switch (event.type) {
      case "start":
      case "resume":
        return { ...this.heading(event.run), job, time };
      case "job":
        return { ...event, within: inside(event.within), offset: event.offset + this.offset, job };
      case "end":
        return { ...event, type: "job-end", job };
      case "error":
        return this.hasTested && NOTHING_SHOWN.includes(event.message)
          ? { type: "note", text: event.message, job, time }
          : { ...event, job };
      case "evidence": {
        const [folder, playback] = [inside(event.folder), event.playback?.map(inside)];
        return { ...event, iteration: shifted(event.iteration), folder, playback, job };
      }
      case "iteration": {
        const afterChurn = event.afterChurn && {
          ...event.afterChurn,
          iteration: shifted(event.afterChurn.iteration),
        };
        return { ...event, iteration: shifted(event.iteration), afterChurn, job };
      }
      default:
        return "iteration" in event
          ? { ...event, iteration: shifted(event.iteration), job }
          : { ...event, job };
    }
  }

  private heading(run: string): JobEvent {
    const { seed = "", mode = "random", args = [], folder, shard } = this.start ?? {};
    const { within, offset, count: place } = this;
    return { type: "job", run, seed, mode, args, folder, shard, within, offset, place };
  }
}
