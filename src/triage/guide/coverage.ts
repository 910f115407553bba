// Which orders of log templates the nodes have been through, and what each test is likely to add.
import { aimOf, type Trial } from "../trials.js";

/** Of the templates that a node logs in a test, only the rarest few are followed. */
const MOST_FOLLOWED = 6;
/** Past so many entries the counts begin anew, so that memory stays level. */
const MOST_COUNTS = 200_000;
/** What a template that comes once in each test adds, beside 1 for a new order. One half as frequent adds four times that. */
const [RARITY_WORTH, MOST_RARITY_WORTH] = [0.01, 5];

export type CoverageSample = Pick<
  Trial,
  "test" | "verdict" | "isFresh" | "nodes" | "down" | "leader" | "draws" | "lines"
>;

/** How often things have happened. */
export class Counts {
  private readonly counts = new Map<string, number>();

  of(key: string): number {
    return this.counts.get(key) ?? 0;
  }

  /** 1 for what has never happened, and ever less after that. */
  novelty(key: string): number {
    return 1 / (1 + this.of(key)) ** 2;
  }

  add(key: string): void {
    if (this.counts.size === MOST_COUNTS) this.counts.clear();
    this.counts.set(key, this.of(key) + 1);
  }
}

/** How often a node logged each template, in so many tests. */
interface Habit {
  times: number;
  readonly logged: Map<number, number>;
}

export class Coverage {
  private readonly ids = new Map<string, number>();
  private readonly counts = new Counts();
  private readonly habits = new Map<string, Habit>();
  /** For each node, what it logged in the last test in which it logged anything. */
  private readonly recent = new Map<string, readonly number[]>();
  private readonly gains = new Map<string, number>();
  /** How often a node has logged each template, in so many tests. */
  private readonly seen: number[] = [];
  private tests = 0;

  /** The cluster is new or has recovered, so what its nodes went through is over. */
  forgetRecent(): void {
    this.recent.clear();
    this.gains.clear();
  }

  /** Returns how many templates, and orders of two within the test, it was the first to bring. */
  learn(trial: CoverageSample): number {
    const target = aimOf(trial)?.value;
    const led = target === trial.leader;
    this.tests++;
    this.gains.clear();
    let news = 0;
    for (const node of trial.nodes) {
      const logged = trial.lines.flatMap((line) => (line.node === node ? this.idOf(line.template) : []));
      for (const [at, id] of logged.entries()) {
        const order = `${logged[at - 1]}<${id}`;
        news += Number(!this.seen[id]) + Number(this.counts.of(order) === 0);
        this.seen[id] = (this.seen[id] ?? 0) + 1;
        this.counts.add(order);
      }
      const followed = logged
        .toSorted((a, b) => (this.seen[a] ?? 0) - (this.seen[b] ?? 0))
        .slice(0, MOST_FOLLOWED);
      for (const id of followed) for (const key of this.ordersEndingIn(node, id)) this.counts.add(key);
      for (const key of habitKeys(trial.test, node === target, led)) this.addHabit(key, followed);
      if (followed.length > 0) this.recent.set(node, followed);
    }
    return news;
  }

  /** How much that is new a node is likely to go through in a test. */
  promise(test: string, node: string, isTarget: boolean, targetLeads: boolean): number {
    const [habit] = habitKeys(test, isTarget, targetLeads).flatMap((key) => this.habits.get(key) ?? []);
    // Only its best template counts, or a test that ends in a stack trace would count for each line of that.
    let best = 0;
    for (const [id, times] of habit?.logged ?? []) best = Math.max(best, times * this.gainOf(node, id));
    return best / (habit?.times ?? 1);
  }

  /** A rare template is worth seeking even if it has followed these before, as little has been tried after it. */
  private gainOf(node: string, id: number): number {
    const rarity = RARITY_WORTH * (this.tests / (this.seen[id] ?? 1)) ** 2;
    const gain =
      this.gains.get(`${node} ${id}`) ??
      this.ordersEndingIn(node, id).reduce(
        (sum, key) => sum + this.counts.novelty(key),
        Math.min(rarity, MOST_RARITY_WORTH),
      );
    this.gains.set(`${node} ${id}`, gain);
    return gain;
  }

  private ordersEndingIn(node: string, id: number): string[] {
    return (this.recent.get(node) ?? []).map((before) => `${before} ${id}`);
  }

  private addHabit(key: string, ids: readonly number[]): void {
    const habit = this.habits.get(key) ?? { times: 0, logged: new Map() };
    this.habits.set(key, habit);
    habit.times++;
    for (const id of ids) habit.logged.set(id, (habit.logged.get(id) ?? 0) + 1);
  }

  private idOf(template: string): number {
    const id = this.ids.get(template) ?? this.ids.size;
    this.ids.set(template, id);
    return id;
  }
}

/** The most exact comes first. */
function habitKeys(test: string, isTarget: boolean, targetLeads: boolean): string[] {
  return [`${test} ${isTarget} ${targetLeads}`, `${test} ${isTarget}`];
}
