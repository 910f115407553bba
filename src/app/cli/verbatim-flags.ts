import { fstatSync, statSync } from "node:fs";
import { UsageError } from "../../base/errors.js";

export interface Verbatim {
  readonly rest: string[];
  readonly values: Record<string, string[]>;
}

/**
 * Takes flags whose values are patterns out of a command line, since yargs would strip the quotes from
 * `"level":"error"` and take `-> S_IDLE` for a flag. Each takes the words up to the next flag, or to `--`.
 */
export function takeVerbatim(words: readonly string[], flags: readonly string[]): Verbatim {
  const rest: string[] = [];
  const values: Record<string, string[]> = {};
  const isValue = (word: string | undefined): boolean => word !== undefined && !/^--(?:[a-z]|$)/.test(word);
  for (let at = 0; at < words.length; at++) {
    const [, flag = "", attached] = /^--([\w-]+)(?:=(.*))?$/s.exec(words[at] ?? "") ?? [];
    if (!flags.includes(flag)) {
      rest.push(words[at] ?? "");
      continue;
    }
    const taken = attached === undefined ? [] : [attached];
    while (attached === undefined && isValue(words[at + 1])) taken.push(words[++at] ?? "");
    if (taken.length === 0)
      throw new UsageError(`--${flag} needs a pattern. For one that looks like a flag, write --${flag}=--x.`);
    values[flag] = [...(values[flag] ?? []), ...taken];
  }
  return { rest, values };
}

function isFile(word: string): boolean {
  try {
    return word === "-" || !statSync(word).isDirectory();
  } catch {
    return false;
  }
}

/** For a command with no input: takes back a file that was read as one more pattern, as in `--expect a b.log`. */
export function reclaimFile(words: readonly string[], { values }: Verbatim): string | undefined {
  if (fstatSync(0).isFile()) return undefined;
  const file = words.findLast((word, at) => at > 0 && !words[at - 1]?.startsWith("--") && isFile(word));
  const patterns = Object.values(values).find((list) => file !== undefined && list.includes(file));
  return patterns?.splice(patterns.lastIndexOf(file ?? ""), 1)[0];
}
