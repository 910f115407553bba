import { config } from "./config.mjs";
import type { Journal } from "./journal.mjs";
import { Leadership } from "./leadership.mjs";
import type { Append, Ballot, Envelope, Vote } from "./messages.mjs";
import { broadcast, send } from "./network.mjs";
import { Store } from "./store.mjs";
import { happened } from "./traps.mjs";

interface Candidacy {
  readonly term: number;
  readonly trial: boolean;
  readonly voters: Set<string>;
}

/** Raft's elections and its follower's side, with trial ballots and a leader that steps down when alone. */
export class Consensus {
  leadership: Leadership | undefined;
  readonly store: Store;
  private candidacy: Candidacy | undefined;
  // A node that starts may have confirmed a lease just before it went down.
  private loyalUntil = performance.now() + config.electionMs;
  private standsAt = 0;

  constructor(private readonly journal: Journal) {
    this.store = new Store(journal);
    this.postponeElection();
  }

  private get term(): number {
    return this.journal.promises.term;
  }

  beat(): void {
    const { leadership } = this;
    const now = performance.now();
    if (!leadership) {
      if (now >= this.standsAt) this.stand(true);
    } else if (now > Math.max(leadership.leaseEnd, leadership.since + config.leaseMs))
      this.stepDown("no majority");
    else leadership.replicate();
  }

  receive(message: Envelope): void {
    if (message.type === "ballot") this.onBallot(message.from, message);
    else if (message.type === "vote") this.onVote(message.from, message);
    else if (message.type === "append") this.onAppend(message.from, message);
    else if (message.type === "appended") {
      this.enterTerm(message.term);
      if (message.term === this.term) this.leadership?.confirmed(message.from, message);
    }
  }

  stepDown(reason: string): void {
    if (!this.leadership) return;
    this.leadership.end();
    this.leadership = undefined;
    console.log(`stepped down: ${reason}`);
    if (reason !== "stopping") happened("was deposed");
    this.postponeElection();
  }

  private postponeElection(): void {
    this.standsAt = performance.now() + config.electionMs * (1 + Math.random() / 2);
  }

  private enterTerm(term: number): void {
    if (term <= this.term) return;
    this.stepDown(`term ${term} has begun`);
    this.candidacy = undefined;
    this.journal.promise({ term });
  }

  private stand(trial: boolean): void {
    const { journal } = this;
    const [term, length] = [this.term + 1, journal.length];
    if (!trial) journal.promise({ term, votedFor: config.self.name });
    this.candidacy = { term, trial, voters: new Set() };
    this.postponeElection();
    broadcast({ type: "ballot", term, trial, length, lastTerm: journal.termAt(length) });
    this.onVote(config.self.name, { type: "vote", term, trial });
  }

  private onBallot(from: string, { term, trial, length, lastTerm }: Ballot): void {
    const { journal } = this;
    if (this.leadership || performance.now() < this.loyalUntil) return;
    if (!trial) this.enterTerm(term);
    const ownLength = journal.length;
    const isBehind = (lastTerm - journal.termAt(ownLength) || length - ownLength) < 0;
    const isOpen = term > this.term || (term === this.term && (journal.promises.votedFor ?? from) === from);
    if (isBehind || !isOpen) {
      // A candidate with an old term must learn the present one, or it can never win.
      if (term <= this.term)
        send(from, {
          type: "appended",
          term: this.term,
          ok: false,
          length: 0,
          sentAt: Number.MIN_SAFE_INTEGER,
        });
      return;
    }
    if (!trial) {
      journal.promise({ term, votedFor: from });
      this.postponeElection();
    }
    send(from, { type: "vote", term, trial });
  }

  private onVote(from: string, { term, trial }: Vote): void {
    const { candidacy } = this;
    if (
      candidacy?.term !== term ||
      candidacy.trial !== trial ||
      candidacy.voters.add(from).size < config.majority
    )
      return;
    this.candidacy = undefined;
    if (trial) {
      this.stand(false);
      return;
    }
    console.log(`became leader in term ${term}`);
    happened("took office");
    this.leadership = new Leadership(this.journal, this.store);
  }

  private onAppend(
    from: string,
    { term, after, afterTerm, entries, snapshot, committed, sentAt }: Append,
  ): void {
    const { journal, store } = this;
    this.enterTerm(term);
    if (term === this.term) {
      this.candidacy = undefined;
      this.loyalUntil = performance.now() + config.electionMs;
      this.postponeElection();
      if (snapshot) store.install(snapshot);
    }
    const ok = term === this.term && journal.matches(after, afterTerm);
    const firstNew = entries.findIndex((entry, at) => !journal.matches(after + at + 1, entry.term));
    if (ok && firstNew >= 0) {
      if (journal.length > after + firstNew) journal.truncate(after + firstNew);
      journal.append(entries.slice(firstNew));
    }
    const length = ok ? after + entries.length : Math.max(0, Math.min(journal.length, after - 1));
    if (ok) store.commit(Math.min(committed, length));
    // Only an answer to this term's leader may extend a lease.
    send(from, {
      type: "appended",
      term: this.term,
      ok,
      length,
      sentAt: term === this.term ? sentAt : Number.MIN_SAFE_INTEGER,
    });
  }
}
