/** A node is not waited for once it has failed so many reads in a row, or has been failing them for so long. */
const [MOST_TRIES, MOST_TRYING_MS] = [5, 1000];

interface Streak {
  /** When its first and its last failure came. */
  readonly first: number;
  readonly last: number;
}

/** Tells the nodes that do not answer reads from those that have failed one. */
export class Refusals {
  private readonly streaks = new Map<string, Streak>();
  private readonly tries = new Map<string, { readonly count: number; readonly startedAt: number }>();

  /** Each node gets all its tries again. */
  beginRound(): void {
    this.tries.clear();
  }

  /** Only an owed read earns it new tries, since a node may serve some keys and never the one that is owed. */
  answered(node: string, wasOwed: boolean): void {
    this.streaks.delete(node);
    if (wasOwed) this.tries.delete(node);
  }

  /** Notes that a try which began at `startedAt` has failed. Returns whether the node has had enough of them. */
  failed(node: string, startedAt: number): boolean {
    const last = performance.now();
    this.streaks.set(node, { first: this.streaks.get(node)?.first ?? last, last });
    const tries = this.tries.get(node) ?? { count: 0, startedAt };
    this.tries.set(node, { ...tries, count: tries.count + 1 });
    return tries.count + 1 >= MOST_TRIES || last - tries.startedAt >= MOST_TRYING_MS;
  }

  /** The nodes that have failed every read for at least so long. */
  lasting(ms: number): string[] {
    return [...this.streaks].flatMap(([node, { first, last }]) => (last - first >= ms ? node : []));
  }
}
