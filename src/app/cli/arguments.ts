// The parser of yargs alone, as the rest of it takes a third of a short command's time to load.
import parser from "yargs-parser";
import { UsageError } from "../../base/errors.js";
import { suggest } from "../../base/spelling.js";
import type { Arguments, Command } from "./command.js";
import { reclaimFile, takeVerbatim } from "./verbatim-flags.js";

const AS_WRITTEN = {
  "camel-case-expansion": false,
  "boolean-negation": false,
  "dot-notation": false,
  "greedy-arrays": false,
  "parse-numbers": false,
  "parse-positional-numbers": false,
};

/** The words that are for this program, which are those before any `--`. */
export function ownWords(words: readonly string[]): readonly string[] {
  return words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
}

/** Parses the words after a command's name. */
export function parseArguments(command: Command, given: readonly string[]): Arguments {
  const { implied = {}, takesCommand } = command;
  const own = ownWords(given).map((word) => {
    const value = Object.entries(implied).find(([name]) => word === `--${name}`)?.[1];
    return value === undefined ? word : `${word}=${value}`;
  });
  if (!takesCommand) return parseFlags(command, [...own, ...given.slice(own.length)]);
  const bare = own.filter((word, at) => !`${word} ${own[at - 1]}`.includes("--"));
  if (own.length === given.length && bare.length > Object.keys(command.positionals).length)
    throw new UsageError("put -- before the program and its arguments. See --help.");
  return { ...parseFlags(command, own), command: given.slice(own.length + 1) };
}

function parseFlags(
  { usage, flags, positionals, verbatim = [] }: Command,
  words: readonly string[],
): Arguments {
  const { rest, values } = takeVerbatim(words, verbatim);
  const names = Object.keys(flags);
  const switches = names.filter((name) => flags[name]?.type === "boolean");
  const misused = rest.find(
    (word) => switches.some((name) => word.startsWith(`--${name}=`)) && !/=(true|false)$/.test(word),
  );
  if (misused) throw new UsageError(`${misused}: that flag takes no value.`);
  const valued = names.filter((name) => !switches.includes(name));
  const { argv, error } = parser.detailed(rest, {
    ...{ configuration: AS_WRITTEN, boolean: switches, string: valued },
    narg: Object.fromEntries(valued.map((name) => [name, 1])),
  });
  if (error) throw new UsageError(`${error.message}. See --help.`);
  const { _: given, ...flagged } = argv;
  const unknown = Object.keys(flagged).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const written = `${unknown.length === 1 ? "-" : "--"}${unknown}`;
    throw new UsageError(
      `${written} is not a flag. ${suggest(
        written,
        [...names, "help"].map((name) => `--${name}`),
      )}`,
    );
  }
  const places = Object.keys(positionals);
  const takesMany = usage.endsWith("..>");
  if (given.length > places.length && !takesMany)
    throw new UsageError(`"${given[places.length]}" is one argument too many. See --help.`);
  const lacksInput = verbatim.length > 0 && given.length === 0 && flagged.port === undefined;
  const file = lacksInput ? reclaimFile(words, { rest, values }) : undefined;
  if (file !== undefined) given.push(file);
  // Of a flag that cannot be repeated, the last one counts.
  const settled = Object.entries(flagged).map(([name, value]) => [
    name,
    flags[name]?.array ? [value].flat() : [value].flat().at(-1),
  ]);
  const placed = takesMany ? [[places[0], given]] : given.map((word, at) => [places[at], word]);
  return { ...Object.fromEntries([...settled, ...placed]), ...values };
}
