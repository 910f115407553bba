import type { Duplex } from "node:stream";
import { messageOf } from "../../../base/errors.js";

/** What a session is held with: a server that was booted for it, or a node of a cluster. */
export interface Peer {
  /** Rejects with a `Misbehaviour` where the server is to blame. */
  dial(): Promise<Duplex>;
  /** Where that can be seen: waits until the server has done all that it was given to do. */
  readonly rest?: () => Promise<void>;
}

/** The server did something that ends a session. The message follows its name, as in "the candidate ...". */
export class Misbehaviour extends Error {}

/** Whether a dial failed for want of a listener, and not through the harness. */
export function isRefusal(error: unknown): boolean {
  return /ECONNRE(FUSED|SET)|ETIMEDOUT|EHOSTUNREACH|Connection (refused|reset|timed out)/.test(
    messageOf(error),
  );
}
