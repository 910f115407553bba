// What the page carries for its timeline. Times are milliseconds into the run. Rows are arrays, to keep it small.

export type TimelineResult = "pass" | "fail" | "known" | "error" | "skip";
export type TimelineState = "up" | "down" | "paused" | "cut off" | "impaired" | "gone";

/** A test or a phase. `number` is 0 for a phase, and `anchor` is the id of its problem's card. */
export type TimelineTest = readonly [
  at: number,
  ms: number,
  number: number,
  name: string,
  result: TimelineResult,
  time: number,
  targets: string,
  message: string,
  anchor: string,
];

export interface TimelineLane {
  readonly node: string;
  readonly states: (readonly [at: number, state: TimelineState, leads: 0 | 1])[];
  readonly actions: (readonly [at: number, action: string, detail?: string])[];
}

/** The workload's calls that ended in a stretch of time. */
export type TimelineTraffic = readonly [
  at: number,
  ms: number,
  ok: number,
  failed: number,
  unknown: number,
  medianMs: number,
  slowestMs: number,
];

export interface TimelineData {
  readonly traffic: readonly TimelineTraffic[];
  readonly totalMs: number;
  readonly tests: readonly TimelineTest[];
  readonly lanes: readonly TimelineLane[];
  readonly resumedAt: readonly number[];
}
