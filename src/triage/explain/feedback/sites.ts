// What the counters in a feedback report stand for. docs/instrument.md describes the format.

export const FEEDBACK_FORMAT = 1;
/** In one process, and so in one build. */
export const MOST_COUNTERS = 8_000_000;

export const SCHEMES = ["branches", "returns", "scalar-pairs"] as const;
export type Scheme = (typeof SCHEMES)[number];

/** The outcomes at a site exclude each other, and have a counter each, in this order. */
export const KINDS = {
  branch: { scheme: "branches", outcomes: ["is true", "is false"] },
  nullish: { scheme: "branches", outcomes: ["is null or undefined", "is neither null nor undefined"] },
  loop: { scheme: "branches", outcomes: ["gives its loop an item", "is looped over"] },
  call: {
    scheme: "returns",
    outcomes: [
      "returns a negative number",
      "returns 0",
      "returns a positive number",
      "returns null or undefined",
      "returns NaN",
      "returns true",
      "returns false",
      "returns an object or a string",
    ],
  },
  pair: { scheme: "scalar-pairs", outcomes: ["<", "==", ">"] },
} as const satisfies Record<string, { scheme: Scheme; outcomes: readonly string[] }>;

export type Kind = keyof typeof KINDS;

export interface Site {
  readonly kind: Kind;
  /** Its place among the build's sources. */
  readonly source: number;
  readonly line: number;
  /** The expression, or what is assigned to. */
  readonly text: string;
  /** For a pair: what the new value is compared with. Each has counters of its own. */
  readonly against?: readonly string[];
  /** Set where the program throws, exits or complains because of what it finds. */
  readonly isCheck?: boolean;
}

/** One loaded file as it was instrumented. Its id is a hash of its JSON. */
export interface Build {
  readonly format: number;
  /** The files that it was made from, each with the lines that have a site. */
  readonly sources: readonly { readonly file: string; readonly lines: Readonly<Record<string, string>> }[];
  /** Their counters follow each other, from 0. */
  readonly sites: readonly Site[];
}

/** By build: a counter's number and its count in turn, in rising order, and without the zeros. */
export type Counts = Readonly<Record<string, readonly number[]>>;

export interface Report {
  readonly format: number;
  readonly outcome: "pass" | "fail";
  /** Of a command: its exit status, as a shell gives it. */
  readonly status?: number;
  /** Each observation was counted with a chance of one in so many. */
  readonly sample: number;
  readonly counts: Counts;
}

export function widthOf({ kind, against }: Pick<Site, "kind" | "against">): number {
  return KINDS[kind].outcomes.length * (against?.length ?? 1);
}

/** The predicate that one of a site's counters counts. */
export function wordsFor({ kind, text, against }: Site, counter: number): string {
  const { outcomes } = KINDS[kind];
  const words = `${text} ${outcomes[counter % outcomes.length]}`;
  return against ? `${words} ${against[Math.floor(counter / outcomes.length)]} once assigned` : words;
}

export function sizeOf({ sites }: Pick<Build, "sites">): number {
  return sites.reduce((sum, site) => sum + widthOf(site), 0);
}

/** For each counter of a build, the scheme that it belongs to. */
export function schemesOf({ sites }: Build): Scheme[] {
  return sites.flatMap((site) => Array<Scheme>(widthOf(site)).fill(KINDS[site.kind].scheme));
}
