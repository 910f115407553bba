import { messageOf, UsageError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { suggest } from "../../base/spelling.js";
import { ownWords, parseArguments } from "./arguments.js";
import { allCommands, COMMANDS } from "./commands/index.js";
import { STATUS } from "./status.js";

async function main(words: readonly string[]): Promise<number> {
  const [name = "", ...rest] = words;
  const load = COMMANDS.get(name);
  const wantsHelp =
    name === "help" || ownWords(words).some((word) => ["--help", "-h", "--version"].includes(word));
  if (load && !wantsHelp) {
    const command = await load();
    return command.run(parseArguments(command, rest));
  }
  if (name && !wantsHelp)
    throw new UsageError(`"${name}" is not a command. ${suggest(name, [...COMMANDS.keys()])}`);
  const { helpFor } = await import("./help.js");
  const text = await helpFor(await allCommands(), name === "help" ? rest : words);
  (wantsHelp ? process.stdout : process.stderr).write(`${text}\n`);
  return wantsHelp ? STATUS.pass : STATUS.usage;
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

process.on("exit", unfinished);
const status = await main(process.argv.slice(2)).catch(complain);
process.off("exit", unfinished);
// A user's test may have left a timer behind, so exit outright, once all output has gone.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))),
);
process.exit(status);
