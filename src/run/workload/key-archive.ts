import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Operation } from "../../history/operation.js";

/** A key takes about 2 kB. Past this many, every other one is let go, so that those kept span the whole run. */
const MOST_KEYS = 10_000;

/** The histories of keys that are done with, from which a later read can be judged. */
export class KeyArchive {
  private entries: { readonly name: string; readonly packed: string }[] = [];
  private samples = 0;

  add(name: string, operations: readonly Operation[]): void {
    const telling = operations.filter(({ outcome }) => outcome !== "failed");
    if (telling.length === 0) return;
    if (this.entries.length === MOST_KEYS) this.entries = this.entries.filter((_, at) => at % 2 === 0);
    // As text, since a small buffer would keep the large one alive that it is a part of.
    this.entries.push({ name, packed: deflateRawSync(JSON.stringify(telling)).toString("latin1") });
  }

  /** The oldest, and others evenly spread over the rest. Each call takes the ones after those of the last. */
  sample(count: number): { name: string; operations: Operation[] }[] {
    const stride = Math.ceil(this.entries.length / count);
    const offset = this.samples++ % stride;
    return this.entries
      .filter((_, at) => at === 0 || at % stride === offset)
      .map(({ name, packed }) => ({
        name,
        operations: JSON.parse(inflateRawSync(Buffer.from(packed, "latin1")).toString()),
      }));
  }
}
