// Programs log stack traces and send them to clients, so a trace must read the same in a capture and in its playback.
import { binding, builtin } from "./internals.js";

type Prepare = (global: unknown, error: unknown, frames: NodeJS.CallSite[]) => unknown;

const USUAL_LIMIT = 10;
/** Leaves room for the frames that are taken out. */
const RAISED_LIMIT = 23;
const MOST_SHOWN = 40;

function programFrames(frames: readonly NodeJS.CallSite[]): NodeJS.CallSite[] {
  const isOwn = (frame?: NodeJS.CallSite): boolean => frame?.getFileName() === __filename;
  const turn = frames.findIndex((frame) => isOwn(frame) && frame.getFunctionName() === "attempt");
  const kept = frames.filter((frame, at) => {
    if (turn >= 0 && at > turn) return frame.isAsync() && !isOwn(frame);
    return !isOwn(frame) && !(frame.getFileName() === "node:async_hooks" && isOwn(frames[at + 1]));
  });
  return Error.stackTraceLimit === RAISED_LIMIT ? kept.slice(0, USUAL_LIMIT) : kept;
}

export function hideOwnFrames(): void {
  const { prepareStackTraceCallback: prepare } = builtin<{ prepareStackTraceCallback: Prepare }>(
    "internal/errors",
  );
  binding<{ setPrepareStackTraceCallback(prepare: Prepare): void }>("errors").setPrepareStackTraceCallback(
    (global, error, frames) => prepare(global, error, programFrames(frames)),
  );
  if (Error.stackTraceLimit === USUAL_LIMIT) Error.stackTraceLimit = RAISED_LIMIT;
}

/** Where the program is now. It is for the end of a playback, and does not put the limit back. */
export function programStack(): string[] {
  Error.stackTraceLimit = MOST_SHOWN;
  return String(new Error().stack)
    .split("\n")
    .slice(1)
    .map((line) => line.trim());
}
