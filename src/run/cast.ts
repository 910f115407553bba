/** Nodes of one role differ only in their number. */
function kindOf(name: string): string {
  return name.replace(/\d+$/, "");
}

/** Which node plays the part of each node of a record. At first, each plays the one of its own name. */
export class Cast {
  private readonly actors = new Map<string, string>();
  private readonly parts = new Map<string, string>();
  private readonly given: Set<string>;

  /** The parts in `fixed` count as given already. */
  constructor(fixed: readonly string[] = []) {
    this.given = new Set(fixed);
  }

  actorOf(part: string): string {
    return this.actors.get(part) ?? part;
  }

  partOf(actor: string): string {
    return this.parts.get(actor) ?? actor;
  }

  /** The part's actor, if that is among these, or else one that takes the part over. A new part goes to one that `suits` it. */
  give(part: string, among: readonly [string, ...string[]], suits: (actor: string) => boolean): string {
    const present = this.actorOf(part);
    const alike = among.filter((name) => kindOf(name) === kindOf(part));
    const free = alike.filter((name) => !this.given.has(this.partOf(name)));
    const suited = this.given.has(part) ? [] : free.filter(suits);
    const fit = suited.length > 0 ? suited : among;
    const actor = fit.includes(present) ? present : (suited[0] ?? free[0] ?? alike[0] ?? among[0]);
    this.assign(this.partOf(actor), present);
    this.assign(part, actor);
    this.given.add(part);
    return actor;
  }

  private assign(part: string, actor: string): void {
    this.actors.set(part, actor);
    this.parts.set(actor, part);
  }
}
