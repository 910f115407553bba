import { renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { config } from "./config.mjs";
import { pathOf, remove } from "./files.mjs";

/** A file that counts until its modification time, so it runs out by itself on a node that is too slow to remove it. */
export class Lease {
  private exists = true;

  constructor(private readonly name: string) {}

  renew(leftMs: number): void {
    if (leftMs > 0) {
      const [draft, endsAt] = [pathOf(`${this.name}.new`), performance.now() + leftMs];
      writeFileSync(draft, config.self.name);
      // By the file system's clock, as this process's may be wrong.
      const until = (statSync(draft).mtimeMs + endsAt - performance.now()) / 1000;
      utimesSync(draft, until, until);
      renameSync(draft, pathOf(this.name));
    } else if (this.exists) remove(this.name);
    this.exists = leftMs > 0;
  }
}
