import { poll, within } from "../../../base/deadline.js";
import { HarnessError, messageOf } from "../../../base/errors.js";
import { HARNESS_LIMIT_MS } from "../../harness-limits.js";

export const CALL_LIMIT_MS = 60_000;

export const NOT_FOUND = 404;

function httpStatusOf(error: unknown): number | undefined {
  return error instanceof Error && "statusCode" in error ? Number(error.statusCode) : undefined;
}

function engineError(what: string, error: unknown): HarnessError {
  if (error instanceof HarnessError) return error;
  return new HarnessError(
    `Docker could not ${what}: ${messageOf(error)
      .replace(/^\(HTTP code \d+\) .*? - /, "")
      .trim()}`,
  );
}

/** One call to the engine, with a deadline, since a call can hang for ever. `what` completes "could not". */
export async function call<T>(
  what: string,
  request: Promise<T>,
  limitMs = CALL_LIMIT_MS,
  signal?: AbortSignal,
): Promise<T> {
  try {
    return await within(request, limitMs, `Docker's attempt to ${what}`, signal);
  } catch (error) {
    throw engineError(what, error);
  }
}

/** Like `call`, but gives nothing where the engine answers with one of these HTTP statuses. */
export function callUnless<T>(
  statuses: readonly number[],
  what: string,
  request: Promise<T>,
): Promise<T | undefined> {
  const tolerant = request.catch((error: unknown) => {
    if (statuses.includes(httpStatusOf(error) ?? 0)) return undefined;
    throw error;
  });
  return call(what, tolerant);
}

/**
 * Makes a request until the engine stops refusing it in these words. The engine takes a container's pauses from
 * events that come late, so just after one it may hold the container to be as it was before.
 */
export async function despite<T>(refusal: RegExp, request: () => Promise<T>): Promise<T> {
  let answer: Promise<T> | undefined;
  const isAnswered = (): Promise<boolean> => {
    answer = request();
    return answer.then(
      () => true,
      (error: unknown) => !refusal.test(messageOf(error)),
    );
  };
  await poll(isAnswered, HARNESS_LIMIT_MS);
  return answer as Promise<T>;
}
