import { readFileSync } from "node:fs";
import yargs from "yargs";
import { messageOf, UsageError } from "../errors.js";
import { printable } from "../log/text.js";
import { packageFile } from "../package-files.js";
import { suggest } from "../spelling.js";
import type { Arguments, Command } from "./command.js";
import { listCommand } from "./list.js";
import { listenCommand } from "./listen.js";
import { runCommand } from "./run.js";
import { STATUS } from "./status.js";
import { takeVerbatim } from "./verbatim-flags.js";
import { watchCommand } from "./watch.js";

const COMMANDS: readonly Command[] = [runCommand, listCommand, listenCommand, watchCommand];
const MAX_HELP_COLUMNS = 110;

function nameOf({ usage }: Command): string {
  return usage.split(" ")[0] ?? "";
}

function refuseUnknown({ flags, positionals }: Command, args: Arguments): void {
  const known = [...Object.keys(flags), "help", "version"];
  const unknown = Object.keys(args).find(
    (key) => ![...known, ...Object.keys(positionals), "_", "$0"].includes(key),
  );
  if (unknown !== undefined) {
    const written = `${unknown.length === 1 ? "-" : "--"}${unknown}`;
    throw new UsageError(
      `${written} is not a flag. ${suggest(
        written,
        known.map((flag) => `--${flag}`),
      )}`,
    );
  }
  const [, extra] = args._ as readonly string[];
  if (extra !== undefined) throw new UsageError(`"${extra}" is one argument too many. See --help.`);
}

async function main(words: readonly string[], onChosen: () => void): Promise<number> {
  const { version } = JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { version: string };
  let chosen: Command | undefined;
  const { rest, values } = takeVerbatim(
    words,
    COMMANDS.find((command) => nameOf(command) === words[0])?.verbatim ?? [],
  );
  const parser = yargs(rest)
    .scriptName("fuzzy-monkey")
    .usage("Breaks a cluster at random, and judges how it recovers.\n\nUsage: $0 <command> [flags]")
    .epilogue(
      "Exit status: 0 passed, 1 the system failed, 2 bad usage, 3 no verdict, 130 or 143 interrupted.",
    )
    .parserConfiguration({
      "camel-case-expansion": false,
      "boolean-negation": false,
      "dot-notation": false,
      "greedy-arrays": false,
      "parse-numbers": false,
      "parse-positional-numbers": false,
    })
    .locale("en")
    .wrap(Math.min(MAX_HELP_COLUMNS, process.stdout.columns || MAX_HELP_COLUMNS))
    .version(version)
    .alias("help", "h")
    .fail((message, error) => {
      throw new UsageError(`${message ?? messageOf(error)}. See --help.`);
    });
  for (const command of COMMANDS) {
    parser.command(
      command.usage,
      command.summary,
      (builder) => {
        for (const [name, describe] of Object.entries(command.positionals))
          builder.positional(name, { type: "string", describe });
        for (const [example, meaning] of command.examples) builder.example(`$0 ${example}`, meaning);
        return builder.options(command.flags);
      },
      () => {
        chosen = command;
      },
    );
  }
  const args = await parser.parse();
  if (chosen) {
    refuseUnknown(chosen, args);
    onChosen();
    return chosen.run({ ...args, ...values });
  }
  const [name] = args._;
  if (name !== undefined) {
    throw new UsageError(`"${name}" is not a command. ${suggest(String(name), COMMANDS.map(nameOf))}`);
  }
  parser.showHelp("error");
  return STATUS.usage;
}

function complain(error: unknown): number {
  process.stderr.write(`fuzzy-monkey: ${messageOf(error).split("\n").map(printable).join("\n  ")}\n`);
  if (process.env.FUZZY_MONKEY_DEBUG && error instanceof Error) process.stderr.write(`${error.stack}\n`);
  return error instanceof UsageError ? STATUS.usage : STATUS.error;
}

// A reader that has gone, as after `| head`, is no reason to abandon a cluster.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// Node's own status for this is 1, which would blame the system under test.
process.on("uncaughtException", (error) => process.exit(complain(error)));

// Nor may a user's test that calls `process.exit(0)` make a run look green.
const unfinished = (code: number): void => {
  if (code > STATUS.usage) return;
  process.exitCode = complain(
    new Error(`a test, or something that it imports, ended the process with status ${code}`),
  );
};

const status = await main(process.argv.slice(2), () => process.on("exit", unfinished)).catch(complain);
process.off("exit", unfinished);
// A user's test may have left a timer behind, so exit outright, once all output has gone.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))),
);
process.exit(status);
