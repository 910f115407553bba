import { OWN_FILES } from "../../backends/linux/log-files/file-access.js";
import { FollowedPath } from "../../backends/linux/log-files/followed-path.js";
import type { Recorder } from "../../journal/recorder.js";
import type { Job } from "./job.js";

const POLL_MS = 100;
/** A line begins with its time and a space. */
const TIME_CHARS = 25;
const HEADING = "=== ";

/** Copies the lines of each job's `cluster.log` into the run's, with the job's number. Returns the means to finish. */
export function keepJointLog(jobs: readonly Job[], recorder: Recorder): () => Promise<void> {
  const logs = jobs.map(({ number, folder }) => ({
    number,
    path: new FollowedPath(folder.clusterLog, OWN_FILES),
  }));
  const marked = (line: string, job: number): string => {
    const isHeading = line.startsWith(HEADING, TIME_CHARS);
    const at = TIME_CHARS + (isHeading ? HEADING.length : 0);
    return `${line.slice(0, at)}${isHeading ? `job ${job}: ` : `${job}/`}${line.slice(at)}\n`;
  };
  const copy = async (): Promise<void> => {
    try {
      const lines: string[] = [];
      // Latin-1 leaves every byte as it is.
      for (const { number, path } of logs)
        for await (const batch of path.newLines())
          for (const line of batch) lines.push(marked(line.toString("latin1"), number));
      const timeOf = (line: string): string => line.slice(0, TIME_CHARS);
      lines.sort((a, b) => Number(timeOf(a) > timeOf(b)) - Number(timeOf(a) < timeOf(b)));
      if (lines.length > 0) recorder.logs.cluster.copy(Buffer.from(lines.join(""), "latin1"));
    } catch (error) {
      recorder.cannotWrite(error);
    }
  };
  let copying = Promise.resolve();
  const timer = setInterval(() => {
    copying = copying.then(copy);
  }, POLL_MS);
  return async () => {
    clearInterval(timer);
    await copying.then(copy);
    for (const { path } of logs) await path.close();
  };
}
