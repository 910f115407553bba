/** A share is of 1. */
export interface Settings {
  /** Of one processor, for the copies and their coordinator together. */
  readonly cpu: number;
  readonly memoryBytes: number;
  /** Of all processors. When others use more, validation backs off. */
  readonly busy: number;
  readonly intervalMs: number;
  readonly maxTimeMs: number;
  readonly maxStepMs: number;
  /** A shipped one's name, or the absolute path of a user's. */
  readonly strategy: string;
  readonly seed: string;
}

export const DEFAULT_SETTINGS: Settings = {
  cpu: 0.05,
  memoryBytes: 256e6,
  busy: 0.9,
  intervalMs: 10_000,
  maxTimeMs: 60_000,
  maxStepMs: 2000,
  strategy: "depth-first",
  seed: "1",
};
