/** What happens in the life of a node, as far as a planted bug can tell. */
export type Happening =
  | "booted"
  | "booted empty"
  | "frozen"
  | "lost a peer"
  | "lost all peers"
  /** After it had lost all its peers, it hears one that has run all the while. */
  | "was reconnected"
  | "peer restarted"
  | "took office"
  | "was deposed"
  | "stopping";

interface Trap {
  /** These spring it, if they happen in this order. */
  readonly order: readonly Happening[];
  /** One of these makes the node forget how far it had got, as does a boot that is out of turn. */
  readonly clearedBy?: readonly Happening[];
  /** It strikes one time in so many. */
  readonly oneIn?: number;
  readonly complaint: string;
}

/** The planted bugs that are no more than an unlucky order of events on one node. */
export const TRAPS = {
  /** Needs three tests: a cut, a pause and a restart. */
  "three-steps": {
    order: ["was reconnected", "frozen", "stopping", "booted"],
    complaint: "the saved routing table names no peer",
  },
  /** Needs a cut and a restart, and even then strikes only now and then. */
  "one-in-three": {
    order: ["was reconnected", "stopping", "booted"],
    oneIn: 3,
    complaint: "the outbox was saved twice",
  },
  "frozen-twice": {
    order: ["frozen", "frozen"],
    complaint: "the timer wheel has wrapped",
  },
  comeback: {
    order: ["was deposed", "took office"],
    clearedBy: ["peer restarted"],
    complaint: "the followers' positions are those of an earlier term",
  },
  "empty-then-frozen": {
    order: ["booted empty", "frozen"],
    clearedBy: ["lost a peer", "peer restarted"],
    complaint: "the first snapshot was never confirmed",
  },
  "frozen-witness": {
    order: ["frozen", "peer restarted"],
    clearedBy: ["lost a peer"],
    complaint: "a queued message is for a peer's earlier life",
  },
  "deposed-then-cut": {
    order: ["took office", "frozen", "was deposed", "lost all peers"],
    clearedBy: ["peer restarted"],
    complaint: "a lease was given up twice",
  },
} as const satisfies Readonly<Record<string, Trap>>;

export type TrapName = keyof typeof TRAPS;

/** How far a node has got into one trap. */
export class Progress {
  constructor(
    private readonly trap: Trap,
    public reached = 0,
  ) {}

  /** Returns the line to log, if the trap is sprung. */
  advance(happening: Happening, random: () => number): string | undefined {
    const { order, clearedBy = [], oneIn = 1, complaint } = this.trap;
    if (happening === order[this.reached]) this.reached++;
    else if (happening.startsWith("booted") || clearedBy.includes(happening))
      this.reached = happening === order[0] ? 1 : 0;
    if (this.reached < order.length) return undefined;
    this.reached = 0;
    return random() * oneIn < 1 ? `ERROR: ${complaint}` : undefined;
  }
}
