import { shellStatus } from "../../base/exit-status.js";

/** npm passes a Ctrl-C on to a process that the terminal has already sent it to. */
const ECHO_MS = 1000;

export interface Interruption {
  readonly signal: AbortSignal;
  /** The exit status that the interruption calls for, once there has been one. */
  status(): number | undefined;
}

/** The first Ctrl-C or SIGTERM aborts the signal. A later one exits at once, and the supervisor cleans up. */
export function catchInterruption(): Interruption {
  const interrupt = new AbortController();
  let first: { readonly at: number; readonly status: number } | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      first ??= { at: performance.now(), status: shellStatus(null, name) };
      if (performance.now() - first.at > ECHO_MS) process.exit(first.status);
      interrupt.abort();
    });
  }
  return { signal: interrupt.signal, status: () => first?.status };
}
