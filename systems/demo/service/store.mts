import { remove, replace } from "./files.mjs";
import type { Entry } from "./messages.mjs";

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

  commit(entries: readonly Entry[], length: number): void {
    if (length <= this.length) return;
    for (const { key, value } of entries.slice(this.length, length)) this.values.set(key, value);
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
