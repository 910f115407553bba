/** `estranged` is a loss that was never taken back, though the peer could be reached. It owes nothing. */
type LastWord = "up" | "lost" | "estranged" | "assumed";

export interface Pair {
  readonly observer: string;
  readonly peer: string;
}

/** What each node has last logged about each peer, which decides the signals that it owes. */
export class Acquaintance {
  private readonly words = new Map<string, Map<string, LastWord>>();
  /** Whether nodes log `peerUp` for a peer that they never lost. They are taken to, until one fails to. */
  private greets = true;

  hear({ observer, peer }: Pair, word: LastWord): void {
    const ofPeers = this.words.get(observer) ?? new Map<string, LastWord>();
    this.words.set(observer, ofPeers.set(peer, word));
  }

  /** A new life knows nothing of what the last one said. */
  forget(observer: string): void {
    this.words.delete(observer);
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
  isPending(pair: Pair): boolean {
    const word = this.words.get(pair.observer)?.get(pair.peer);
    return word === "lost" || (word === undefined && this.greets);
  }

  /** No word came, so these pairs are not waited for again. */
  giveUpOn(pairs: readonly Pair[]): void {
    for (const pair of pairs) {
      if (!this.hasLost(pair)) this.greets = false;
      this.hear(pair, this.hasLost(pair) ? "estranged" : "assumed");
    }
  }
}
