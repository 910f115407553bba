import { remove, replace } from "./files.mjs";
import type { Entry } from "./messages.mjs";

function after(old: string | undefined, { value, appends }: Entry): string {
  return appends ? (old ?? "") + value : value;
}

/** The key-value store that the committed entries add up to. The file `data` shows it, a key a line. */
export class Store {
  /** How many entries are committed and applied. */
  length = 0;
  private readonly values = new Map<string, string>();

  constructor() {
    remove("data");
  }

  get(key: string): string | undefined {
    return this.values.get(key);
  }

  /** What a key will hold once all these entries are committed. */
  foresee(entries: readonly Entry[], key: string): string | undefined {
    return entries
      .slice(this.length)
      .filter((entry) => entry.key === key)
      .reduce<string | undefined>(after, this.get(key));
  }

  commit(entries: readonly Entry[], length: number): void {
    if (length <= this.length) return;
    for (const entry of entries.slice(this.length, length))
      this.values.set(entry.key, after(this.get(entry.key), entry));
    this.length = length;
    replace(
      "data",
      [...this.values]
        .map(([key, value]) => `${key}=${value}\n`)
        .sort()
        .join(""),
    );
  }
}
