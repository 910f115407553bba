// What a run and the process of one of its jobs tell each other.
import type { JournalEvent } from "../../journal/events.js";

export type Order =
  | { readonly type: "run"; readonly options: unknown }
  /** The hook for its last failure is over. */
  | { readonly type: "go on" }
  /** A job that is dismissed leaves no cluster standing. */
  | { readonly type: "interrupt" | "dismiss" };

export type Word =
  | { readonly type: "event"; readonly event: JournalEvent }
  /** It touches its cluster no more until it is told to go on. */
  | { readonly type: "failure"; readonly evidence: string }
  /** It could not run. */
  | { readonly type: "trouble"; readonly message: string };
