const STRETCHES = 4;
/** Fewer samples than this cannot tell a leak from a cache that is warming up. */
const LEAST_SAMPLES = 5 * STRETCHES;
const MOST_SAMPLES = 400;

/** Watches one figure through one life of a node, for growth that never levels off. */
export class Growth {
  private samples: number[] = [];
  /** So many readings make one sample, which keeps the samples few and evenly spaced. */
  private stride = 1;
  private readings: number[] = [];

  /** `least` is the smallest rise that counts. */
  constructor(private readonly least: number) {}

  /**
   * Returns the lowest figure of each quarter of the life so far, if these show a leak: they have doubled, and
   * every step between them has its part in that. A peak, a single step or a curve that flattens is none.
   */
  add(reading: number): readonly number[] | undefined {
    if (this.readings.push(reading) < this.stride) return undefined;
    this.samples.push(Math.min(...this.readings.splice(0)));
    if (this.samples.length === MOST_SAMPLES) {
      this.samples = floorsOf(this.samples, MOST_SAMPLES / 2);
      this.stride *= 2;
    }
    if (this.samples.length < LEAST_SAMPLES) return undefined;
    const floors = floorsOf(this.samples, STRETCHES);
    const [first = 0, last = 0] = [floors[0], floors.at(-1)];
    const rise = last - first;
    const isSteady = floors
      .slice(1)
      .every((floor, at) => floor - (floors[at] ?? 0) >= rise / (2 * (STRETCHES - 1)));
    return rise >= Math.max(this.least, first) && isSteady ? floors : undefined;
  }
}

function floorsOf(samples: readonly number[], count: number): number[] {
  const edge = (at: number): number => Math.floor((at * samples.length) / count);
  return Array.from({ length: count }, (_, at) => Math.min(...samples.slice(edge(at), edge(at + 1))));
}
