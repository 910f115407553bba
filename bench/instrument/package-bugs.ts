// Bugs that public packages have had, each with inputs drawn from all that its function takes.

export interface Chance {
  pick<T>(...items: T[]): T;
  /** From one to so many. */
  some<T>(most: number, make: () => T): T[];
}

type Callable = (...args: unknown[]) => unknown;
export type Subject = Callable & Record<"parse" | "format" | "serialize", Callable>;

export interface PackageBug {
  readonly name: string;
  readonly versions: readonly [buggy: string, fixed: string];
  readonly what: string;
  /** Where the fix went: a file, and text that only those lines of the buggy version have. */
  readonly defect: readonly [file: string, text: string];
  use(subject: Subject, chance: Chance): unknown;
}

const keyOf = ({ pick }: Chance): string =>
  pick("a", "b", "id", "name", "0", "toString", "constructor", "__proto__");

export const PACKAGE_BUGS: readonly PackageBug[] = [
  {
    name: "minimist",
    versions: ["1.1.2", "1.1.3"],
    what: "a boolean with two aliases takes a value",
    defect: ["index.js", "flags.bools[aliases[key]]"],
    use: (minimist, { pick, some }) =>
      minimist(
        some(6, () => pick("-v", "-l", "--verbose", "--loud", "-n", "--name=x", "file", "7", "--no-name")),
        {
          boolean: pick(["verbose"], ["v"], []),
          alias: { verbose: pick<unknown>("v", ["v", "loud"], ["v", "l"]) },
        },
      ),
  },
  {
    name: "minimist",
    versions: ["1.2.5", "1.2.6"],
    what: "a key can reach `constructor`",
    defect: ["index.js", "if (key === '__proto__') return;"],
    use: (minimist, chance) =>
      minimist(
        chance.some(
          2,
          () => `--${chance.some(3, () => keyOf(chance)).join(".")}${chance.pick("", "=1", "=x")}`,
        ),
      ),
  },
  {
    name: "qs",
    versions: ["6.10.2", "6.10.3"],
    what: "a key `__proto__` sets the prototype",
    defect: ["lib/parse.js", "obj[cleanRoot] = leaf;"],
    use: (qs, chance) =>
      qs.parse(
        chance
          .some(
            4,
            () =>
              `${keyOf(chance)}${chance.some(3, () => `[${keyOf(chance)}]`).join("")}=${chance.pick("1", "", "x")}`,
          )
          .join("&"),
        { allowPrototypes: chance.pick(true, true, false) },
      ),
  },
  {
    name: "bytes",
    versions: ["3.1.0", "3.1.1"],
    what: "thousands are marked in the fraction too",
    defect: ["index.js", "str.replace(formatThousandsRegExp"],
    use: (bytes, { pick }) =>
      bytes.format(pick(1, 17, 999, 1023, 77777) * pick(1, 1000, 1e6, -1e9), {
        decimalPlaces: pick(undefined, 0, 2, 4, 6),
        thousandsSeparator: pick(undefined, ",", " "),
        fixedDecimals: pick(true, false),
      }),
  },
  {
    name: "bytes",
    versions: ["3.1.1", "3.1.2"],
    what: "text that is no size gives NaN",
    defect: ["index.js", "return Math.floor(map[unit] * floatValue);"],
    use: (bytes, { pick }) =>
      bytes.parse(
        pick("1", "1.5", "-20", "+3", "", "x", "0") + pick("", " ") + pick("", "b", "kb", "MB", "k"),
      ),
  },
  {
    name: "ms",
    versions: ["2.1.1", "2.1.2"],
    what: "`-10.5h` is not read",
    defect: ["index.js", "var match = /^"],
    use: (ms, { pick }) =>
      ms(
        pick("", "-") +
          pick("", "1", "10", "250") +
          pick("", ".5", ".25") +
          pick("", " ") +
          pick("h", "ms", "days", "", "q"),
      ),
  },
  {
    name: "cookie",
    versions: ["0.4.0", "0.4.1"],
    what: "an endless `maxAge` is written out",
    defect: ["index.js", "if (isNaN(maxAge))"],
    use: (cookie, { pick }) =>
      cookie.serialize(pick("a", "id"), pick("1", "x y", ""), {
        maxAge: pick<unknown>(undefined, 0, 60, 3.5, "10", "soon", Number.POSITIVE_INFINITY),
        path: pick(undefined, "/"),
        httpOnly: pick(true, false),
        sameSite: pick<unknown>(undefined, true, "lax"),
      }),
  },
  {
    name: "json5",
    versions: ["2.2.1", "2.2.2"],
    what: "a key `__proto__` sets the prototype",
    defect: ["lib/parse.js", "parent[key] = value"],
    use(json5, chance) {
      const value = (depth: number): string => {
        const kind = depth > 1 ? "plain" : chance.pick("plain", "list", "object", "object");
        if (kind === "list") return `[${chance.some(3, () => value(depth + 1)).join()}]`;
        if (kind === "object")
          return `{${chance.some(3, () => `"${keyOf(chance)}": ${value(depth + 1)}`).join()}}`;
        return chance.pick("1", "'x'", "null", "true", "0x1f", "-.5");
      };
      return json5.parse(value(0));
    },
  },
];
