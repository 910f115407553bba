import { appendFileSync, createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { messageOf } from "../errors.js";
import type { JournalEvent, RunEvent } from "./events.js";

export type JournalListener = (event: JournalEvent) => void;

/** Appends a run's events to its journal as they happen, and tells the listeners. */
export class Journal {
  constructor(
    private readonly file: string,
    private readonly job: number,
    private readonly listeners: readonly JournalListener[],
    private readonly onError: (error: unknown) => void,
  ) {}

  write(event: RunEvent): void {
    const stamped: JournalEvent = { ...event, job: this.job, time: new Date().toISOString() };
    try {
      appendFileSync(this.file, `${JSON.stringify(stamped)}\n`);
    } catch (error) {
      this.onError(error);
    }
    for (const listener of this.listeners) {
      try {
        listener(stamped);
      } catch (error) {
        // A reporter only listens, so its trouble changes no verdict.
        process.emitWarning(`a reporter failed: ${messageOf(error)}`);
      }
    }
  }
}

export async function* readJournal(file: string): AsyncGenerator<JournalEvent> {
  for await (const line of createInterface({ input: createReadStream(file) })) {
    // A line that a full disk cut short is no event.
    if (line.endsWith('Z"}')) yield JSON.parse(line) as JournalEvent;
  }
}
