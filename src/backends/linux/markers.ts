import { randomBytes } from "node:crypto";
import { type Deferred, deferred } from "../../base/deadline.js";

const NUMBER_DIGITS = 10;

/** Markers on their way down log streams. Only one that was issued, and has not come yet, is real. */
export class Markers {
  private readonly prefix = `fuzzy-monkey-marker-${randomBytes(8).toString("hex")}-`;
  private readonly awaited = new Map<string, Deferred<void>>();
  private issued = 0;

  issue(): { readonly text: string; readonly arrived: Promise<void> } {
    const text = this.prefix + String(++this.issued).padStart(NUMBER_DIGITS, "0");
    const arrival = deferred();
    this.awaited.set(text, arrival);
    return { text, arrived: arrival.promise };
  }

  /** If the text from `from` to `to` ends in a real marker, notes its arrival and returns where it starts. */
  claim(bytes: Buffer, from: number, to: number): number | undefined {
    const start = to - this.prefix.length - NUMBER_DIGITS;
    if (this.awaited.size === 0 || start < from || bytes[start] !== this.prefix.charCodeAt(0))
      return undefined;
    const text = bytes.toString("latin1", start, to);
    const arrival = this.awaited.get(text);
    if (!arrival) return undefined;
    this.awaited.delete(text);
    arrival.resolve();
    return start;
  }
}
