import { planted } from "./bugs.mjs";
import { config } from "./config.mjs";
import { read } from "./files.mjs";
import { Lease } from "./lease.mjs";

/** The resource that must never be in two places: the lease `owner`. */
export class Resource {
  private readonly lease = new Lease("owner");
  private isHeld = planted("two-owners") && read("owner") !== undefined;

  /** `leaseEnd` is on the monotonic clock. */
  follow(leaseEnd: number): void {
    const leftMs = planted("two-owners") && this.isHeld ? config.leaseMs : leaseEnd - performance.now();
    this.lease.renew(leftMs);
    if (leftMs > 0 !== this.isHeld)
      console.log(this.isHeld ? "released the resource" : "acquired the resource");
    this.isHeld = leftMs > 0;
  }
}
