import { constants } from "node:os";

export const SIGNAL_BASE = 128;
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

/** The statuses with which a shell says that it could not run a command at all. */
export const CANNOT_RUN: readonly unknown[] = [126, 127];
