import { writeSync } from "node:fs";
import { codeOf } from "../errors.js";

const MAX_PENDING_CHARS = 64 * 1024;
const FULL_PIPE_WAIT_MS = 2;
const NEVER_SET = new Int32Array(new SharedArrayBuffer(4));

/** Writes lines in batches. It blocks until they are out, so a flood slows its sender and fills no memory. */
export class LineWriter {
  private pending = "";

  constructor(
    private readonly fd: number,
    private readonly onError: (error: unknown) => void,
  ) {}

  line(text: string): void {
    if (!this.pending) setImmediate(() => this.flush());
    this.pending += `${text}\n`;
    if (this.pending.length > MAX_PENDING_CHARS) this.flush();
  }

  flush(): void {
    const bytes = Buffer.from(this.pending);
    this.pending = "";
    for (let done = 0; done < bytes.length; ) {
      try {
        done += writeSync(this.fd, bytes, done);
      } catch (error) {
        if (codeOf(error) === "EAGAIN") Atomics.wait(NEVER_SET, 0, 0, FULL_PIPE_WAIT_MS);
        else {
          this.onError(error);
          return;
        }
      }
    }
  }
}
