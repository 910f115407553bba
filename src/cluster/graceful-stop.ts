import { constants } from "node:os";
import type { Life } from "../backends/backend.js";
import { race, TIMED_OUT } from "../base/deadline.js";
import { formatDuration } from "../base/duration.js";
import { describeExit, dumpsCore, SIGNAL_BASE } from "../base/exit-status.js";

const RESEND_MS = 500;

export interface StopOrder {
  /** Run in the node before SIGTERM. */
  readonly command: string | undefined;
  readonly limitMs: number;
  readonly wasReady: boolean;
  /** Those that are clean beside 0 and 143, or `any` if its status is not the server's. */
  readonly statuses: readonly number[] | "any";
  hasLogged(): boolean;
}

/** Ends a life, by force if need be. Returns what was wrong with the way that it went, if anything. */
export async function stopGracefully(
  life: Life,
  { command, limitMs, wasReady, statuses, hasLogged }: StopOrder,
): Promise<{ readonly what: string; readonly timedOut?: boolean } | undefined> {
  const deadline = performance.now() + limitMs;
  const leftMs = (): number => deadline - performance.now();
  // The life may end under its own stop command.
  const ordered =
    command === undefined ? undefined : await life.exec(command, limitMs).catch(() => undefined);
  let status: number | typeof TIMED_OUT = TIMED_OUT;
  do {
    // A program that has logged nothing may not have existed yet, and then it has missed the signal.
    const exists = wasReady || hasLogged();
    await life.terminate();
    status = await race(life.exited, exists ? leftMs() : Math.min(leftMs(), RESEND_MS));
    if (exists) break;
  } while (status === TIMED_OUT && leftMs() > 0);
  if (status === TIMED_OUT || ordered?.status === "timeout") {
    await life.kill();
    return { what: `did not stop within ${formatDuration(limitMs)}`, timedOut: true };
  }
  if (dumpsCore(status)) return { what: `crashed while stopping, with ${describeExit(status)}` };
  // A stop command may end the program with any signal. One that was not ready may rightly give up its start.
  const isClean =
    statuses === "any" || [0, SIGNAL_BASE + constants.signals.SIGTERM, ...statuses].includes(status);
  if (!isClean && wasReady && !(command !== undefined && status > SIGNAL_BASE && status < 255))
    return { what: `failed to stop cleanly, with ${describeExit(status)}` };
  // A command has not failed if the end of the life took it along, or if its daemon was not there yet.
  const refusal =
    wasReady && typeof ordered?.status === "number" && ordered.status > 0 && ordered.status <= SIGNAL_BASE;
  return refusal
    ? { what: `did not stop: its stop command gave status ${ordered.status} ${ordered.stderr.trim()}`.trim() }
    : undefined;
}
