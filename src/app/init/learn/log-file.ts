import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../../base/errors.js";
import { makeFolder } from "../../../journal/run-folder.js";
import type { Secrets } from "../../../journal/secrets.js";
import type { LogStore } from "../../../log/store.js";
import { headingLine, logLine } from "../../../log/text.js";

const FOLDER = "logs";
const MOST_BYTES = 100e6;

/** All that the cluster logs while it is studied, in the form of a run's `cluster.log`. */
export class LearningLog {
  readonly path = join(FOLDER, `learn-${new Date().toISOString().replace(/\D/g, "").slice(0, 17)}.log`);
  private fd: number | undefined;
  private bytes = 0;

  constructor(
    store: LogStore,
    private readonly secrets: Secrets,
  ) {
    try {
      makeFolder(FOLDER);
      this.fd = openSync(this.path, "wx");
    } catch (error) {
      throw new UsageError(`cannot write ${this.path}: ${messageOf(error)}`);
    }
    store.subscribe((record) => this.bytes < MOST_BYTES && this.write(logLine(record)));
  }

  heading(text: string): void {
    this.write(headingLine(text));
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private write(line: string): void {
    if (this.fd !== undefined) this.bytes += writeSync(this.fd, `${this.secrets.inText(line)}\n`);
  }
}
