import { setMaxListeners } from "node:events";
import { statfsSync } from "node:fs";
import { formatDuration } from "../base/duration.js";

const [MOST_BYTES, MOST_FILES] = [1e9, 2000];

const LEFT_FREE_BYTES = 200e6;

const LIMIT_MS = 120_000;

/** How much time and room is left for the files of one failure. They never fill the disk. */
export class Allowance {
  private readonly ending = new AbortController();
  private readonly timer = setTimeout(() => this.end(), LIMIT_MS);
  private files = MOST_FILES;
  private bytes: number;

  constructor(folder: string) {
    const { bavail, bsize } = statfsSync(folder);
    this.bytes = Math.min(MOST_BYTES, (bavail * bsize - LEFT_FREE_BYTES) / 2);
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.ending.signal;
  }

  take(bytes: number): boolean {
    if (bytes > this.bytes || this.files === 0) return false;
    this.bytes -= bytes;
    this.files--;
    return true;
  }

  end(): void {
    clearTimeout(this.timer);
    this.ending.abort(new Error(`the ${formatDuration(LIMIT_MS)} for evidence were used up`));
  }
}
