// How a test's calls reach the cluster.
import type { z } from "zod";
import { Unavailable } from "../../base/errors.js";
import { parseSource, sourceOf } from "../../base/schema/source.js";
import type { Fault } from "../../cluster/active-faults.js";
import type { Episode } from "../judge/episode.js";

/** The test cannot run, now or, if `forGood`, on this system and backend at all. */
export class NotApplicable extends Error {
  constructor(
    reason: string,
    readonly forGood: boolean,
  ) {
    super(reason);
  }
}

/** Checks a value that a test has passed, as one in a description is checked. */
export function argument<T>(name: string, value: unknown, schema: z.ZodType<T>): T {
  return parseSource(sourceOf(name, value), schema);
}

/** An action that fails leaves the cluster in doubt, so it ends the test even if the test catches it. */
export async function act<T>(episode: Episode, action: () => Promise<T>): Promise<T> {
  episode.signal.throwIfAborted();
  const result = await episode.act((async () => action())()).catch((error: unknown) => {
    throw error instanceof Unavailable ? new NotApplicable(error.message, true) : episode.trouble(error);
  });
  episode.signal.throwIfAborted();
  await episode.gap();
  return result;
}

export async function inject(episode: Episode, action: () => Promise<Fault>): Promise<Fault> {
  const { kind, undo } = await act(episode, action);
  return { kind, undo: () => act(episode, undo) };
}
