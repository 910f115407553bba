export interface Entry {
  readonly term: number;
  readonly key: string;
  readonly value: string;
  /** The value is added to the end of the old one. */
  readonly appends?: boolean;
}

/** What the first `length` entries add up to. `term` is that of the last one. */
export interface Snapshot {
  readonly length: number;
  readonly term: number;
  readonly values: readonly (readonly [key: string, value: string])[];
}

/** A `trial` ballot changes nobody's term, so a node that was cut off cannot unseat a working leader. */
export interface Ballot {
  readonly type: "ballot";
  readonly term: number;
  readonly trial: boolean;
  readonly length: number;
  readonly lastTerm: number;
}

export interface Vote {
  readonly type: "vote";
  readonly term: number;
  readonly trial: boolean;
}

/** Also the leader's heartbeat. `after` is how many entries come before `entries`. */
export interface Append {
  readonly type: "append";
  readonly term: number;
  readonly after: number;
  readonly afterTerm: number;
  readonly entries: readonly Entry[];
  /** For a follower that lacks entries which the leader no longer has. */
  readonly snapshot?: Snapshot;
  readonly committed: number;
  readonly sentAt: number;
}

/** `length` is how much of the log now matches the leader's or, on a refusal, where to try next. */
export interface Appended {
  readonly type: "appended";
  readonly term: number;
  readonly ok: boolean;
  readonly length: number;
  readonly sentAt: number;
}

export type PeerMessage = Ballot | Vote | Append | Appended | { readonly type: "hello" };

/** `life` tells one start of the sender from the next. */
export type Envelope = PeerMessage & { readonly from: string; readonly life: string };

export interface ServiceRequest {
  readonly service: string;
  readonly key: string;
  readonly value?: unknown;
}

export type Request =
  | ({ readonly type: "service" } & ServiceRequest)
  | { readonly type: "events"; readonly key: string; readonly after: number }
  | { readonly type: "get"; readonly key: string }
  | { readonly type: "set" | "append" | "publish"; readonly key: string; readonly value: string }
  /** Sets the key if it holds `old`. The reply's value is what it held. */
  | { readonly type: "swap"; readonly key: string; readonly old: string; readonly value: string };

export type Reply =
  { readonly ok: true; readonly value?: string } | { readonly ok: false; readonly error: string };
