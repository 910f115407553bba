/** For each predicate, or each site: the runs that have it. */
export class Totals {
  readonly runs: Int32Array;
  readonly failing: Int32Array;
  readonly exposure: Float64Array;

  constructor(size: number) {
    [this.runs, this.failing, this.exposure] = [
      new Int32Array(size),
      new Int32Array(size),
      new Float64Array(size),
    ];
  }

  /** Negative amounts take a run away. */
  add(at: number, runs: number, failing: number, exposure: number): void {
    this.runs[at] = (this.runs[at] ?? 0) + runs;
    if (failing !== 0) this.failing[at] = (this.failing[at] ?? 0) + failing;
    if (exposure !== 0) this.exposure[at] = (this.exposure[at] ?? 0) + exposure;
  }

  at(place: number): { runs: number; failing: number; exposure: number } {
    return {
      runs: this.runs[place] ?? 0,
      failing: this.failing[place] ?? 0,
      exposure: this.exposure[place] ?? 0,
    };
  }
}
