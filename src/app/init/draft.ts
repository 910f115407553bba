export type Value = string | number | boolean | readonly Value[] | { readonly [key: string]: Value };

/** One key of a description. Of two with the same path, the later takes the earlier's place. */
export interface Entry {
  readonly path: readonly string[];
  readonly value: Value;
  readonly comment?: string;
  /** It is only a guess, which learning may replace. */
  readonly isGuess?: boolean;
}

/** A description before it is written, in either language. */
export interface Draft {
  readonly entries: readonly Entry[];

  /** Values for settings that cannot find their own yet. They are not written. */
  readonly settings?: Readonly<Record<string, string>>;
  /** What the user should know, such as what was not carried over. */
  readonly notes: readonly string[];
}

export function dataOf(entries: readonly Entry[]): Record<string, unknown> {
  const data: Record<string, unknown> = {};
  for (const { path, value } of entries) {
    let map = data;
    for (const key of path.slice(0, -1)) {
      map[key] = { ...(Object.hasOwn(map, key) ? (map[key] as object) : {}) };
      map = map[key] as Record<string, unknown>;
    }
    map[path.at(-1) ?? ""] = value;
  }
  return data;
}

/** Text in which nothing is taken for a placeholder. */
export function plain(text: string): string {
  return text.replace(/(?<![$%\\])\{[A-Za-z][\w.-]*\}/g, "{$&}");
}

/** What stands for `ready` where nothing better is known. */
export const AT_ONCE = { run: "true" } as const;

export function readyGuess(path: readonly string[], port: string | number | undefined): Entry {
  const comment = port
    ? "or a pattern for the line that says so"
    : "ready at once; better, the line that says so";
  return { path: [...path, "signals", "ready"], value: port ? { port } : AT_ONCE, comment, isGuess: true };
}

export const EXAMPLE_AUDIT: Entry = {
  path: ["audits"],
  value: [{ name: "folder is writable", run: "test -w {dir}", expect: "all" }],
  comment: "asked of each node after every test; put what must hold in your system here",
};

export const EXAMPLE_TEST: Entry = {
  path: ["tests"],
  value: [{ name: "kill-then-restart", steps: ["kill", "restart"] }],
  comment: "your own, beside the bank's",
};
