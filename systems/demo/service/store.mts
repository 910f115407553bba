import { config } from "./config.mjs";
import { remove, replace } from "./files.mjs";
import type { Journal } from "./journal.mjs";
import type { Entry, Snapshot } from "./messages.mjs";

function after(old: string | undefined, { value, appends }: Entry): string {
  return appends ? (old ?? "") + value : value;
}

/** The key-value store that the committed entries add up to. The file `data` shows it, a key a line. */
export class Store {
  /** How many entries are committed and applied. */
  length = 0;
  private values = new Map<string, string>();

  constructor(private readonly journal: Journal) {
    if (journal.snapshot.length > 0) this.restore();
    else remove("data");
  }

  get(key: string): string | undefined {
    return this.values.get(key);
  }

  /** What a key will hold once all of the journal is committed. */
  foresee(key: string): string | undefined {
    return this.journal
      .slice(this.length)
      .filter((entry) => entry.key === key)
      .reduce<string | undefined>(after, this.get(key));
  }

  commit(length: number): void {
    const { journal, values } = this;
    if (length <= this.length) return;
    for (const entry of journal.slice(this.length, length))
      values.set(entry.key, after(this.get(entry.key), entry));
    this.length = length;
    this.show();
    if (length - journal.snapshot.length >= config.compactAfter)
      journal.compact({ length, term: journal.termAt(length), values: [...values] });
  }

  /** Takes a leader's snapshot, unless it has come as far by itself. */
  install(snapshot: Snapshot): void {
    if (snapshot.length <= this.length) return;
    this.journal.compact(snapshot);
    this.restore();
  }

  private restore(): void {
    const { length, values } = this.journal.snapshot;
    [this.length, this.values] = [length, new Map(values)];
    this.show();
  }

  private show(): void {
    const lines = [...this.values].map(([key, value]) => `${key}=${value}\n`);
    replace("data", lines.sort().join(""));
  }
}
