import { closeSync, openSync } from "node:fs";
import { LineWriter } from "./line-writer.js";
import type { LogRecord } from "./record.js";
import { printable, timeStamp } from "./text.js";

/** Writes `cluster.log`. */
export class LogFile {
  private readonly fd: number;
  private writer: LineWriter | undefined;

  constructor(path: string, onError: (error: unknown) => void) {
    this.fd = openSync(path, "a");
    this.writer = new LineWriter(this.fd, onError);
  }

  record(record: LogRecord): void {
    this.writer?.record(record);
  }

  /** A line of the controller's own. No node can be called `===`, so no record looks like one. */
  heading(text: string): void {
    this.writer?.line(`${timeStamp(Date.now())} === ${printable(text)}`);
    this.writer?.flush();
  }

  close(): void {
    this.writer?.flush();
    this.writer = undefined;
    closeSync(this.fd);
  }
}
