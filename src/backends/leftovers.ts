/** What a backend holds for one run. It is left over once its owner is dead. */
export interface Leftover {
  readonly runId: string;
  /** The identity of the run's controller. */
  readonly owner: string;
  readonly what: string;
  remove(): Promise<unknown>;
}
