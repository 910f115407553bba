import { realpathSync } from "node:fs";
import { UsageError } from "../errors.js";
import { printable } from "../log/text.js";
import { causeLines, describeCause, describeOnlyInFailing } from "../report/causes.js";
import { Screen } from "../report/screen.js";
import { plural } from "../report/wording.js";
import { openRunFolder } from "../run/storage/run-folder.js";
import type { Explanation } from "../triage/explain/explain.js";
import { explain } from "../triage/explain/explain.js";
import type { PastRun } from "../triage/trials.js";
import { readTrials } from "../triage/trials.js";
import type { Command } from "./command.js";
import { STATUS } from "./status.js";

/** A run that is named twice counts once. */
async function readRuns(names: readonly string[]): Promise<PastRun[]> {
  const folders = (names.length > 0 ? names : [undefined]).map((name) => openRunFolder(name));
  const runs: PastRun[] = [];
  for (const folder of new Map(folders.map((one) => [realpathSync(one.path), one])).values())
    runs.push(await readTrials(folder));
  const systems = new Set(runs.flatMap(({ tally }) => tally.start?.system ?? []));
  if (systems.size > 1)
    throw new UsageError(`these runs are of different systems: ${[...systems].join(", ")}.`);
  return runs;
}

function inWords(explanation: Explanation, at: number, { bold, dim }: Screen["colours"]): string[] {
  const { signatures, onlyInFailing } = explanation;
  const title =
    signatures.length > 1 ? `${signatures.length} rare failures together` : `${at + 1}. ${signatures[0]}`;
  return [
    ...(at > 0 ? [""] : []),
    bold(printable(title)),
    ...causeLines(explanation).map((line) => `   ${printable(line)}`),
    ...(onlyInFailing.length > 0 ? [dim("   logged only in failing tests:")] : []),
    ...onlyInFailing.map(
      (one) => `     ${printable(one.template)}  ${dim(`(${describeOnlyInFailing(one, explanation)})`)}`,
    ),
  ];
}

function printJson(explanations: readonly Explanation[]): void {
  const lines = explanations.flatMap(({ signatures, causes }) =>
    causes.map((cause, at) => {
      const { predicate, importance, increase, failing, passing, otherwise } = cause;
      return {
        predicate,
        importance,
        increase,
        failing,
        passing,
        otherwise,
        signatures,
        text: describeCause(cause, at),
      };
    }),
  );
  for (const line of lines.sort((a, b) => b.importance - a.importance))
    process.stdout.write(`${JSON.stringify(line)}\n`);
  for (const one of explanations.filter(({ causes }) => causes.length === 0))
    process.stderr.write(`${printable(`${one.signatures[0]}: ${causeLines(one)[0]}`)}\n`);
}

export const explainCommand: Command = {
  usage: "explain <runs..>",
  summary: "Say what sets the failing tests of one or more runs apart from the passing ones",
  positionals: { runs: "the folders of runs of one system; by default logs/latest" },
  flags: { json: { type: "boolean", describe: "print each cause as a line of JSON, best first" } },
  examples: [["explain logs/*_demo", "pool several nights"]],
  async run(args) {
    const runs = await readRuns(args.runs as string[]);
    const explanations = explain(runs);
    const screen = new Screen(args.json ? process.stderr : process.stdout);
    const tests = runs.reduce((sum, { trials }) => sum + trials.length, 0);
    if (explanations.length === 0) screen.print(`no failure to explain in ${plural(tests, "test")}`);
    else if (args.json) printJson(explanations);
    else screen.print(...explanations.flatMap((one, at) => inWords(one, at, screen.colours)));
    return STATUS.pass;
  },
};
