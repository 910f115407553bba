import { randomBytes } from "node:crypto";
import type { Deferred } from "../deadline.js";
import { deferred } from "../deadline.js";
import type { Bytes } from "../log/record.js";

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

  /** If `body` ends in a real marker, notes its arrival and returns what stands before it. */
  claim(body: Bytes): Bytes | undefined {
    const start = body.length - this.prefix.length - NUMBER_DIGITS;
    if (start < 0 || this.awaited.size === 0 || !body.startsWith(this.prefix, start)) return undefined;
    const text = body.slice(start);
    const arrival = this.awaited.get(text);
    if (!arrival) return undefined;
    this.awaited.delete(text);
    arrival.resolve();
    return body.slice(0, start);
  }
}
