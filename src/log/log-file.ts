import { closeSync, openSync, writeFileSync } from "node:fs";
import type { LogRecord } from "./record.js";
import { printable, recordText } from "./text.js";

const MAX_PENDING_CHARS = 256 * 1024;

/** Writes `cluster.log`. Writes block, so a flood slows its sender instead of filling memory. */
export class LogFile {
  private fd: number | undefined;
  private pending = "";

  constructor(
    path: string,
    private readonly onError: (error: unknown) => void,
  ) {
    this.fd = openSync(path, "a");
  }

  record(record: LogRecord): void {
    this.line(record.time, recordText(record));
  }

  /** A line of the controller's own. No node can be called `===`, so no record looks like one. */
  heading(text: string): void {
    this.line(Date.now(), `=== ${printable(text)}`);
    this.flush();
  }

  close(): void {
    this.flush();
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private line(time: number, text: string): void {
    if (!this.pending) setImmediate(() => this.flush());
    this.pending += `${new Date(time).toISOString()} ${text}\n`;
    if (this.pending.length > MAX_PENDING_CHARS) this.flush();
  }

  private flush(): void {
    const text = this.pending;
    this.pending = "";
    try {
      if (text && this.fd !== undefined) writeFileSync(this.fd, text);
    } catch (error) {
      this.onError(error);
    }
  }
}
