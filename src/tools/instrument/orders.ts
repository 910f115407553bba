// What a command and the preload in the program's processes tell each other, through the environment and a folder.
import type { Counts, Scheme } from "../../triage/explain/feedback/sites.js";

/** The environment variable that holds the orders, as JSON. */
export const ORDERS_VARIABLE = "FUZZY_MONKEY_INSTRUMENT";

export interface Choice {
  readonly schemes: readonly Scheme[];
  readonly sample: number;
  /** Globs, from `root`. */
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  /** Files are named from this folder. */
  readonly root: string;
}

export interface Orders extends Choice {
  /** The folder that the processes write to. It is laid out as `SPOOL` says. */
  readonly spool: string;
  /** How the name of each process's snapshot begins. */
  readonly stem: string;
}

export const SPOOL = {
  /** `ID.json` for each file that was instrumented. */
  builds: "builds",
  /** `STEM-PROCESS.json` from each process's scribe, and `STEM-PROCESS.last` from the program's own threads. */
  snapshots: "snapshots",
  /** A line for each thing that the user should hear of. */
  notes: "snapshots/notes",
  /** A number. When it changes, each process writes a snapshot with that number. */
  turn: "turn",
} as const;

/** All that a process has counted since it began. */
export interface Snapshot {
  readonly pid: number;
  readonly turn: number;
  /** Whether the process is exiting, and so will answer no further turn. */
  readonly isOver: boolean;
  readonly counts: Counts;
}
