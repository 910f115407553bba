import type { Member } from "../../system/model.js";
import { roleOf, type System } from "../../system/system.js";

/** `estranged` is a loss that was never taken back, where a test had harmed one of the two. It owes nothing. */
type PeerView = "up" | "lost" | "estranged" | "assumed";

export interface Pair {
  readonly observer: string;
  readonly peer: string;
}

/** Stands for all observers at once, where any one of them, or the leader, speaks for the cluster. */
export const THE_CLUSTER = "the cluster";

/** Under which pair a node's word about a peer is kept. Nothing, if it logs no such word. */
export function pairOf(system: Pick<System, "roles">, observer: Member, peer: Member): Pair | undefined {
  const { peerUp, peerLost } = roleOf(system, peer).signals;
  const loggers = [peerUp?.by, peerLost?.by].filter((by) => by?.roles.includes(observer.role));
  if (loggers.length === 0 || observer.name === peer.name) return undefined;
  return {
    observer: loggers.every((by) => by?.who === "each") ? observer.name : THE_CLUSTER,
    peer: peer.name,
  };
}

/** What each node has last logged about each peer, which decides the signals that it owes. */
export class PeerViews {
  private readonly words = new Map<string, Map<string, PeerView>>();
  /** Whether nodes log `peerUp` for a peer that they never lost. They are taken to, until one fails to. */
  private greets = true;

  /** Whether a node that has just been restarted must still greet this peer, as nodes did at the boot. */
  owesGreeting({ observer, peer }: Pair): boolean {
    return this.greets && this.words.get(observer)?.get(peer) === undefined;
  }

  hear({ observer, peer }: Pair, word: PeerView): void {
    const ofPeers = this.words.get(observer) ?? new Map<string, PeerView>();
    this.words.set(observer, ofPeers.set(peer, word));
  }

  /** A new life knows nothing of what the last one said. */
  forget(observer: string): void {
    this.words.delete(observer);
  }

  /** The peer is gone, or will come back as a stranger. */
  forgetAbout(peer: string): void {
    for (const ofPeers of this.words.values()) ofPeers.delete(peer);
  }

  hasLost({ observer, peer }: Pair): boolean {
    return this.words.get(observer)?.get(peer) === "lost";
  }

  /** Whether the observer takes the peer to be there, and so would log its loss. */
  wouldMiss({ observer, peer }: Pair): boolean {
    const word = this.words.get(observer)?.get(peer);
    return word !== "lost" && word !== "estranged";
  }

  /**
   * Whether an observer that can reach its peer is still to say so. A test that took the peer away
   * before then would wait for a loss that the observer has no reason to log.
   */
  isPending(pair: Pair, onlyAfterLoss = false): boolean {
    const word = this.words.get(pair.observer)?.get(pair.peer);
    return word === "lost" || (word === undefined && this.greets && !onlyAfterLoss);
  }

  /** No word came, so these pairs are not waited for again. */
  giveUpOn(pairs: readonly Pair[]): void {
    for (const pair of pairs) {
      if (!this.hasLost(pair)) this.greets = false;
      this.hear(pair, this.hasLost(pair) ? "estranged" : "assumed");
    }
  }
}
