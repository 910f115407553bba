// Fair sampling: each observation is taken with the same chance, whatever came before it.

/** With more samples than this to be expected of a count, their number is as good as normally distributed. */
const MANY = 2000;

/** A generator of its own, since the program may seed or replace `Math.random`. It never gives 0 or 1. */
export function xorshift(seed: number): () => number {
  let state = seed | 0 || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

const { floor, log, log1p } = Math;

export class Countdown {
  /** The observation that brings this to 0 is taken. */
  private left: number;

  constructor(
    private readonly oneIn: number,
    private readonly random: () => number,
  ) {
    this.left = this.draw();
  }

  /** Whether the present observation is taken. */
  tick(): boolean {
    if (--this.left > 0) return false;
    this.left = this.draw();
    return true;
  }

  /** How many of so many observations are taken, as if each had had its tick. */
  thin(count: number): number {
    if (this.oneIn === 1) return count;
    const mean = count / this.oneIn;
    if (mean > MANY) {
      const normal = Math.sqrt(-2 * log(this.random())) * Math.cos(2 * Math.PI * this.random());
      return Math.round(mean + normal * Math.sqrt(mean * (1 - 1 / this.oneIn)));
    }
    let taken = 0;
    for (this.left -= count; this.left <= 0; this.left += this.draw()) taken++;
    return taken;
  }

  /** The gaps between tosses of a coin that come up heads are geometrically distributed. */
  private draw(): number {
    return this.oneIn === 1 ? 1 : 1 + floor(log(this.random()) / log1p(-1 / this.oneIn));
  }
}
