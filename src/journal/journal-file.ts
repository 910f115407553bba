import { appendFileSync, closeSync, createReadStream, fstatSync, openSync, readSync } from "node:fs";
import { createInterface } from "node:readline";
import { UsageError } from "../base/errors.js";
import { FORMAT, type JournalEvent } from "./events.js";

const LF = 0x0a;
/** How every whole line begins and ends. */
const [OPENING, CLOSING] = ['{"type":', /"time":"[^"]+"}$/];

/** Ends a line that a kill or a full disk has cut short, so that the next event is not lost with it. */
export function endLastLine(file: string): void {
  const fd = openSync(file, "a+");
  try {
    const [{ size }, last] = [fstatSync(fd), Buffer.from([LF])];
    if (size > 0) readSync(fd, last, 0, 1, size - 1);
    if (last[0] !== LF) appendFileSync(fd, "\n");
  } finally {
    closeSync(fd);
  }
}

export function appendEvent(file: string, event: JournalEvent): void {
  appendFileSync(file, `${JSON.stringify(event)}\n`);
}

function parseEvent(line: string): JournalEvent | undefined {
  try {
    return JSON.parse(line) as JournalEvent;
  } catch {
    return undefined;
  }
}

/** Passes over lines that were cut short. Any other line that is no event means that the file is damaged. */
export async function* readJournal(file: string): AsyncGenerator<JournalEvent> {
  let number = 0;
  for await (const text of createInterface({
    input: createReadStream(file),
    crlfDelay: Number.POSITIVE_INFINITY,
  })) {
    number++;
    const line = text.trim();
    const event = parseEvent(line);
    const isCut =
      !event && (line.startsWith(OPENING) ? !CLOSING.test(line.slice(-40)) : OPENING.startsWith(line));
    // A machine that loses power may leave zeros where the end of a file was.
    if (isCut || line.includes("\0")) continue;
    if (typeof event?.type !== "string" || Number.isNaN(Date.parse(event.time)))
      throw new UsageError(`${file}:${number}: this line is not an event. The journal has been damaged.`);
    if (event.type === "start" && event.format > FORMAT)
      throw new UsageError(`${file} has format ${event.format}, and needs a later release of Fuzzy Monkey.`);
    yield event;
  }
}
