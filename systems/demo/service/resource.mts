import { renameSync, utimesSync, writeFileSync } from "node:fs";
import { planted } from "./bugs.mjs";
import { config } from "./config.mjs";
import { pathOf, read, remove } from "./files.mjs";

/**
 * The resource that must never be in two places: the file `owner`, which counts until its modification time.
 * So it runs out by itself on a node that is too slow to give it up.
 */
export class Resource {
  private isHeld = planted("two-owners") && read("owner") !== undefined;

  constructor() {
    if (!this.isHeld) remove("owner");
  }

  /** `leaseEnd` is on the monotonic clock. */
  follow(leaseEnd: number): void {
    const leftMs = planted("two-owners") && this.isHeld ? config.leaseMs : leaseEnd - performance.now();
    if (leftMs > 0) {
      const until = new Date(Date.now() + leftMs);
      writeFileSync(pathOf("owner.new"), config.self.name);
      utimesSync(pathOf("owner.new"), until, until);
      renameSync(pathOf("owner.new"), pathOf("owner"));
    } else if (this.isHeld) remove("owner");
    if (leftMs > 0 !== this.isHeld)
      console.log(this.isHeld ? "released the resource" : "acquired the resource");
    this.isHeld = leftMs > 0;
  }
}
