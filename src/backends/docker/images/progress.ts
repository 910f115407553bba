import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { z } from "zod";
import { call } from "../engine/calls.js";

const TRANSFER_LIMIT_MS = 2 * 3600_000;
const BUILD_LINES_SHOWN = 10;
const progressSchema = z.object({
  stream: z.string().optional(),
  error: z.string().optional(),
  errorDetail: z.object({ message: z.string().optional() }).optional(),
});

/** A build, a pull or a copy, with a deadline. The work is told to stop when that passes, or on an interrupt. */
export function transfer<T>(
  what: string,
  interrupt: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const ended = new AbortController();
  return call(what, work(ended.signal), TRANSFER_LIMIT_MS, interrupt).finally(() => ended.abort());
}

/** Reads a progress stream to its end, and returns its last lines. A failure is one of them, not an HTTP status. */
export function followProgress(
  what: string,
  request: Promise<NodeJS.ReadableStream>,
  signal: AbortSignal,
): Promise<string[]> {
  let input: Readable | undefined;
  const read = async (): Promise<string[]> => {
    input = (await request) as Readable;
    let output: string[] = [];
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      const {
        stream = "",
        errorDetail,
        error = errorDetail && (errorDetail.message ?? "it failed"),
      } = progressSchema.parse(JSON.parse(line || "{}"));
      output = [...output, ...stream.split("\n").filter((text) => text.trim())].slice(-BUILD_LINES_SHOWN);
      if (error) throw new Error([error, ...output].join("\n"));
    }
    return output;
  };
  return transfer(what, signal, read).finally(() => input?.destroy());
}
