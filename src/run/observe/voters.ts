/** A node as far as its vote goes. */
export interface Voter {
  readonly name: string;
  readonly isReady: boolean;
}

/** Past so many, the possible views are of no more use than their union. */
const MOST_VIEWS = 64;

function isMajority(names: readonly string[], view: readonly string[], spare = 0): boolean {
  return 2 * (view.filter((name) => names.includes(name)).length - spare) > view.length;
}

/**
 * Which nodes of a role make up its present view, where a majority of one view can install the next. The controller
 * does not see when that happens, so it keeps every view that may be in force, and relies only on what holds in all.
 */
export class Voters {
  private views: (readonly string[])[] = [];

  /** Those that may be in the view, and so may have the latest data. */
  get possible(): string[] {
    return [...new Set(this.views.flat())];
  }

  /** Ends all doubt. */
  install(view: readonly string[]): void {
    this.views = [view];
  }

  hasMajority(names: readonly string[], spare = 0): boolean {
    return this.views.length > 0 && this.views.every((view) => isMajority(names, view, spare));
  }

  /** These nodes reach each other. One that is still joining may or may not have a vote yet. */
  meet(side: readonly Voter[]): void {
    const names = side.map(({ name }) => name);
    if (!this.views.some((view) => isMajority(names, view))) return;
    for (const view of [names, side.flatMap(({ name, isReady }) => (isReady ? name : []))])
      if (view.length > 0 && !this.views.some((known) => known.join() === view.join())) this.views.push(view);
    if (this.views.length > MOST_VIEWS) this.views = this.possible.map((name) => [name]);
  }

  /** The node has said goodbye to a majority, or has no data any more. */
  drop(name: string): void {
    this.views = this.views
      .map((view) => view.filter((one) => one !== name))
      .filter((view) => view.length > 0);
  }
}
