import { quoted } from "./bytes.js";
import type { Session, SessionStep } from "./model.js";

/** Stands for the number of a preamble's step. What that reads is kept only if it goes wrong. */
export const PREAMBLE = 0;

/** What one step read. A session ends with a read for each client that is still there, as one step more. */
export interface Read {
  /** From 1. */
  readonly step: number;
  readonly client: string;
  /** A character for each byte. */
  readonly text: string;
  /** The server has hung up, and this was the last that it sent. */
  readonly closed: boolean;
  /** How much of the text had come as each step began to send. That depends on timing, so it only serves to name a step. */
  readonly arrivals?: readonly Arrival[];
}

export interface Arrival {
  readonly step: number;
  readonly offset: number;
}

/** One side's part in a session. */
export interface Take {
  readonly reads: readonly Read[];
  /** Why it was cut short, as words that follow "the reference" or "the candidate". */
  readonly trouble?: string;
  /** The last lines that the server itself printed. */
  readonly output?: readonly string[];
}

function actionOf({ send, until, drain, close, connect }: SessionStep): string {
  if (send) return `send ${quoted(send)}`;
  if (until) return until.kind === "sentinel" ? `until ${quoted(until.bytes)}` : "read";
  return drain ? "drain" : close ? "close" : connect ? "connect" : "wait";
}

export function describeStep({ steps }: Session, number: number): string {
  const step = steps[number - 1];
  if (!step) return number === PREAMBLE ? "a preamble" : "the end of the session";
  return `step ${number} (${step.name ?? `${step.client && `${step.client}: `}${actionOf(step)}`})`;
}
