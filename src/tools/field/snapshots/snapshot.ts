// What the two ways to a snapshot have in common.
import type { Writable } from "node:stream";
import type { Lines } from "../lines.js";
import type { Served } from "../orders.js";

export interface CopyLimits {
  readonly memoryBytes: number;
  readonly maxTimeMs: number;
  /** How much lower its priority is than the live process's. */
  readonly nice: number;
}

/** One confined process that goes on from a snapshot. */
export interface CopyProcess {
  readonly pid: number;
  /** It has built its state anew, so it shares no memory with the live process. */
  readonly isRebuilt?: boolean;
  readonly input: Writable;
  readonly output: Lines;
  readonly ended: Promise<{
    /** As a shell gives it. */
    readonly status: number;
    /** All the processor time that it took, where that is known. */
    readonly cpuMs?: number;
    /** By how much it grew at most, where that is known. */
    readonly grownBytes?: number;
    /** Why it never began, where that is known. */
    readonly complaint?: string;
  }>;
  signal(signal: "SIGKILL" | "SIGSTOP" | "SIGCONT"): void;
}

/** It has one copy at a time. */
export interface Snapshot {
  copy(limits: CopyLimits, signal: AbortSignal): Promise<CopyProcess>;
  close(): Promise<void>;
}

export interface Taken extends Served {
  readonly offer: number;
  /** How long the live process stood still for it. */
  readonly pauseMs: number;
}

export interface Way {
  /** Takes hold of the snapshot that the live process has made for an offer. */
  open(taken: Taken, signal: AbortSignal): Promise<Snapshot>;
  close(): Promise<void>;
}
