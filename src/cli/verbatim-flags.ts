import { statSync } from "node:fs";
import { UsageError } from "../errors.js";

function isFile(word: string): boolean {
  try {
    return word === "-" || !statSync(word).isDirectory();
  } catch {
    return false;
  }
}

/**
 * Takes flags whose values are patterns out of a command line, since yargs would strip the quotes from
 * `"level":"error"` and take `-> S_IDLE` for a flag. Each takes the words up to the next flag. If the
 * command has been given no file, one of those words that names a file is left for it, as in `--expect a b.log`.
 */
export function takeVerbatim(
  words: readonly string[],
  flags: readonly string[],
): { rest: string[]; values: Record<string, string[]> } {
  const rest: string[] = [];
  const values: Record<string, string[]> = {};
  const lacksFile = /^-./.test(words[0] ?? "") && !words.some((word) => /^--port(=|$)/.test(word));
  const file = lacksFile
    ? words.findLastIndex((word, at) => at > 0 && !words[at - 1]?.startsWith("--") && isFile(word))
    : -1;
  for (let at = 0; at < words.length; at++) {
    const [, flag = "", attached] = /^--([\w-]+)(?:=(.*))?$/s.exec(words[at] ?? "") ?? [];
    if (!flags.includes(flag)) {
      rest.push(words[at] ?? "");
      continue;
    }
    const taken = attached === undefined ? [] : [attached];
    const isValue = (word: string | undefined): word is string =>
      word !== undefined && !/^--[a-z]|^-h$/.test(word);
    while (attached === undefined && at + 1 !== file && isValue(words[at + 1])) taken.push(words[++at] ?? "");
    if (taken.length === 0)
      throw new UsageError(`--${flag} needs a pattern. For one that looks like a flag, write --${flag}=--x.`);
    values[flag] = [...(values[flag] ?? []), ...taken];
  }
  return { rest, values };
}
