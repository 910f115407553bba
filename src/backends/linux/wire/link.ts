/** What is wrong with the way from one node to another. */
export interface Impairment {
  /** The share of packets that is dropped, from 0 to 1. */
  readonly loss?: number;
  readonly delayMs?: number;
  /** Each packet's delay varies by up to so much either way, so packets may overtake each other. */
  readonly jitterMs?: number;
  readonly bytesPerSecond?: number;
}

export interface WirePlan {
  /** The addresses of all nodes. The wire takes packets from no others, and sends to no others. */
  readonly ips: readonly string[];
  readonly links: readonly (Impairment & { readonly from: string; readonly to: string })[];
}

/** A link of limited bandwidth drops what would have to wait longer than this, as a router's buffer does. */
const MAX_QUEUE_MS = 1000;

/** Two impairments, one behind the other. */
export function combine(a: Impairment, b: Impairment): Impairment {
  const rates = [a, b].flatMap(({ bytesPerSecond }) => bytesPerSecond ?? []);
  return {
    loss: 1 - (1 - (a.loss ?? 0)) * (1 - (b.loss ?? 0)),
    delayMs: (a.delayMs ?? 0) + (b.delayMs ?? 0),
    jitterMs: (a.jitterMs ?? 0) + (b.jitterMs ?? 0),
    bytesPerSecond: rates.length > 0 ? Math.min(...rates) : undefined,
  };
}

/** Decides the fate of each packet on one link. */
export class Link {
  private isUnused = true;
  private busyUntil = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly impairment: Impairment,
    private readonly random: () => number = Math.random,
  ) {}

  /** When a packet that is sent now arrives, or nothing if it never does. */
  arrivalOf(bytes: number, now: number): number | undefined {
    const { loss = 0, delayMs = 0, jitterMs = 0, bytesPerSecond } = this.impairment;
    // A brief test of a quiet link would else often lose nothing.
    const isFirstOfLossy = this.isUnused && loss > 0;
    this.isUnused = false;
    if (isFirstOfLossy || this.random() < loss || this.busyUntil - now > MAX_QUEUE_MS) return undefined;
    this.busyUntil = Math.max(now, this.busyUntil) + (bytesPerSecond ? (1000 * bytes) / bytesPerSecond : 0);
    return this.busyUntil + Math.max(0, delayMs + jitterMs * (2 * this.random() - 1));
  }
}
