import { UsageError } from "../../base/errors.js";
import { BadValue, interpolate, type Variables } from "./interpolation.js";

const NAME = /[ \t]*(?:export[ \t]+)?([\w.[\]-]+)[ \t]*(?:([=:])[ \t]*|$)/my;
const QUOTED = /(?:'((?:[^'\\]|\\[\s\S])*)'|"((?:[^"\\]|\\[\s\S])*)")[ \t]*(?:#.*)?$/my;
const IGNORED = /[ \t]*(?:#.*)?$/my;
const REST = /.*/y;
const ESCAPES: Readonly<Record<string, string>> = {
  n: "\n",
  r: "\r",
  t: "\t",
  $: "$$",
  '"': '"',
  "\\": "\\",
};

/** The variables of an `.env` file, whose lines end in LF. */
export function parseEnvFile(file: string, text: string, variables: Variables): Map<string, string> {
  const values = new Map<string, string>();
  let at = 0;
  const take = (regex: RegExp): RegExpExecArray | null => {
    regex.lastIndex = at;
    const found = regex.exec(text);
    if (found) at = regex.lastIndex;
    return found;
  };
  const fill = (value: string): string => interpolate(value, (name) => variables(name) ?? values.get(name));
  const takeValue = (): string => {
    if (!/['"]/.test(text.charAt(at)))
      return fill(
        (take(REST)?.[0] ?? "")
          .split(/[ \t]#/, 1)
          .join()
          .trim(),
      );
    const [whole, single, double = ""] = take(QUOTED) ?? [];
    if (!whole) throw new BadValue("has a quote that is not closed, or text after the closing one.");
    return (
      single?.replaceAll("\\'", "'") ??
      fill(double.replace(/\\([\s\S])/g, (both, char) => ESCAPES[char] ?? both))
    );
  };
  for (; at < text.length; at++) {
    if (take(IGNORED)) continue;
    const from = at;
    const [, name, sign] = take(NAME) ?? [];
    try {
      if (!name) throw new BadValue("is not NAME=VALUE.");
      const value = sign ? takeValue() : variables(name);
      if (value !== undefined) values.set(name, value);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      throw new UsageError(
        `${file}:${text.slice(0, from).split("\n").length}: ${name ?? "this line"} ${error.message}`,
      );
    }
  }
  return values;
}
