// Arithmetic on counts.
import type { Counts } from "../../triage/explain/feedback/sites.js";

export class CountTally {
  private readonly builds = new Map<string, Map<number, number>>();

  /** `combine` gets each count that is here, or 0, and the one that is given. */
  merge(counts: Counts, combine = (here: number, given: number): number => here + given): this {
    for (const [id, counted] of Object.entries(counts)) {
      const build = this.builds.get(id) ?? new Map<number, number>();
      this.builds.set(id, build);
      for (let at = 0; at < counted.length; at += 2) {
        const counter = counted[at] ?? 0;
        build.set(counter, combine(build.get(counter) ?? 0, counted[at + 1] ?? 0));
      }
    }
    return this;
  }

  /** Without the builds that have counted nothing. */
  counts(change = (count: number, _id: string, _counter: number): number => count): Counts {
    const lists = [...this.builds].map(([id, build]) => {
      const counted = [...build]
        .sort(([a], [b]) => a - b)
        .map(([counter, count]) => [counter, change(count, id, counter)] as const)
        .filter(([, count]) => count > 0);
      return [id, counted.flat()] as const;
    });
    return Object.fromEntries(lists.filter(([, counted]) => counted.length > 0));
  }
}
