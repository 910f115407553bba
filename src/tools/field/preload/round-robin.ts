/** So long is an offer kept for a name whose turn it is. */
const PATIENCE_MS = 1000;
const MOST_NAMES = 1000;

/** Takes the names in turn, so that a place which is passed all the time does not get every snapshot. */
export class RoundRobin {
  /** The names that have come since their last snapshot, the longest waiting first. */
  private readonly waiting = new Set<string>();
  private last = "";
  private keptSince: number | undefined;

  note(name: string): void {
    if (name === this.last) return;
    this.last = name;
    if (this.waiting.size < MOST_NAMES) this.waiting.add(name);
  }

  isDue(name: string, nowMs: number): boolean {
    const [first = name] = this.waiting;
    this.keptSince ??= nowMs;
    if (first === name) return true;
    if (nowMs - this.keptSince < PATIENCE_MS) return false;
    this.waiting.delete(first);
    return true;
  }

  served(name: string): void {
    this.waiting.delete(name);
    this.last = "";
    this.keptSince = undefined;
  }
}
