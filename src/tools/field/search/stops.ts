// Where a step of a copy has stopped, and whether that is the program's fault. Pure.
import { describeExit, dumpsCore } from "../../../base/exit-status.js";
import type { Report } from "../orders.js";

export type FindingKind = "error" | "oh-darn" | "crash" | "reported";

export type Stop = { readonly view?: unknown; readonly stack?: readonly string[] } & (
  | Extract<Report, { kind: "choice" | "end" }>
  | { readonly kind: "finding"; readonly cause: FindingKind; readonly message: string }
  | { readonly kind: "cut"; readonly message: string }
);

/** How the isolation refuses what it cannot act out. */
const REFUSAL = /\b(?:ENETDOWN|EROFS|ENOSYS|EBADF|getaddrinfo E[A-Z_]+)\b/;
const NO_MEMORY =
  /out of memory|\bOOM\b|bad_alloc|allocation failed|Failed to allocate|\bENOMEM\b|\bEFBIG\b/i;
const SIGSYS_STATUS = 159;

export const TOO_MUCH_MEMORY = "it needed more memory than a copy may have";

export function cut(message: string): Stop {
  return { kind: "cut", message };
}

/** What a limit or the isolation has caused says nothing about the program. */
export function blame(cause: FindingKind, message: string, stack: readonly string[] = []): Stop {
  if (NO_MEMORY.test(message)) return cut(TOO_MUCH_MEMORY);
  if (REFUSAL.test(message)) return cut(`the isolation refused it: ${message}`);
  return { kind: "finding", cause, message, stack };
}

export function stopOfDeath(status: number, output: readonly string[]): Stop {
  if (output.some((line) => NO_MEMORY.test(line))) return cut(TOO_MUCH_MEMORY);
  const message = `the process ended with ${describeExit(status)}`;
  return dumpsCore(status) && status !== SIGSYS_STATUS ? blame("crash", message) : cut(message);
}
