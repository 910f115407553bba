import { constants } from "node:os";
import { TIMED_OUT } from "../deadline.js";
import { formatDuration } from "../duration.js";
import type { ExecResult } from "./backend.js";

const SIGNAL_BASE = 128;
const DUMPS_CORE = new Set([
  "SIGQUIT",
  "SIGILL",
  "SIGTRAP",
  "SIGABRT",
  "SIGBUS",
  "SIGFPE",
  "SIGSEGV",
  "SIGSYS",
]);

/** The status that a shell would give for a process that ended so. */
export function shellStatus(code: number | null, signal: NodeJS.Signals | null): number {
  return signal ? SIGNAL_BASE + constants.signals[signal] : (code ?? 0);
}

function signalOf(status: number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === status - SIGNAL_BASE)?.[0];
}

export function dumpsCore(status: number): boolean {
  return DUMPS_CORE.has(signalOf(status) ?? "");
}

export function describeExit(status: number): string {
  const signal = signalOf(status);
  return signal ? `status ${status} (${signal})` : `status ${status}`;
}

/** What was wrong with a graceful stop, given how the life ended and how its stop command did. */
export function badStop(
  status: number | typeof TIMED_OUT,
  ordered: ExecResult | undefined,
  limitMs: number,
): string | undefined {
  if (status === TIMED_OUT) return `did not stop within ${formatDuration(limitMs)}`;
  if (dumpsCore(status)) return `crashed while stopping, with ${describeExit(status)}`;
  // A command that the end of the life took along has not failed.
  if (typeof ordered?.status !== "number" || ordered.status === 0 || ordered.status > SIGNAL_BASE)
    return undefined;
  return `did not stop: its stop command gave status ${ordered.status} ${ordered.stderr.trim()}`.trim();
}
