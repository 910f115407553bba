/** Nodes of one role differ only in their number. */
function kindOf(name: string): string {
  return name.replace(/\d+$/, "");
}

/** Which node of this cluster stands for each node of a recorded run. At first, each stands for its namesake. */
export class NodeMapping {
  private readonly actualNames = new Map<string, string>();
  private readonly recordedNames = new Map<string, string>();
  private readonly bound: Set<string>;

  /** The recorded nodes in `fixed` count as bound already. */
  constructor(fixed: readonly string[] = []) {
    this.bound = new Set(fixed);
  }

  actualOf(recorded: string): string {
    return this.actualNames.get(recorded) ?? recorded;
  }

  recordedOf(actual: string): string {
    return this.recordedNames.get(actual) ?? actual;
  }

  /** Its node, if that is among these, or else one that takes its place. An unbound one gets a node that `suits` it. */
  bind(recorded: string, among: readonly [string, ...string[]], suits: (actual: string) => boolean): string {
    const present = this.actualOf(recorded);
    const alike = among.filter((name) => kindOf(name) === kindOf(recorded));
    const free = alike.filter((name) => !this.bound.has(this.recordedOf(name)));
    const suited = this.bound.has(recorded) ? [] : free.filter(suits);
    const fit = suited.length > 0 ? suited : among;
    const actual = fit.includes(present) ? present : (suited[0] ?? free[0] ?? alike[0] ?? among[0]);
    this.assign(this.recordedOf(actual), present);
    this.assign(recorded, actual);
    this.bound.add(recorded);
    return actual;
  }

  private assign(recorded: string, actual: string): void {
    this.actualNames.set(recorded, actual);
    this.recordedNames.set(actual, recorded);
  }
}
