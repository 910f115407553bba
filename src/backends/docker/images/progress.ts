import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { z } from "zod";
import { call } from "../engine/calls.js";

const BUILD_LIMIT_MS = 30 * 60_000;
const BUILD_LINES_SHOWN = 10;
const progressSchema = z.object({ stream: z.string().optional(), error: z.string().optional() });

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
      const { stream = "", error } = progressSchema.parse(JSON.parse(line || "{}"));
      output = [...output, ...stream.split("\n").filter((text) => text.trim())].slice(-BUILD_LINES_SHOWN);
      if (error) throw new Error([error, ...output].join("\n"));
    }
    return output;
  };
  return call(what, read(), BUILD_LIMIT_MS, signal).finally(() => input?.destroy());
}
