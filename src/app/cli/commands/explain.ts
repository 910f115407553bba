import { realpathSync } from "node:fs";
import { UsageError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { openRunFolder } from "../../../journal/run-folder.js";
import { causeLines, describeCause, describeOnlyInFailing } from "../../../report/causes.js";
import { codeCauseJson, codeCauseLines } from "../../../report/code-causes.js";
import { Screen } from "../../../report/screen.js";
import { plural } from "../../../report/wording.js";
import { type Explanation, explain } from "../../../triage/explain/explain.js";
import { holdsReports } from "../../../triage/explain/feedback/folder.js";
import { type PastRun, readTrials } from "../../../triage/trials.js";
import type { Command } from "../command.js";
import { explainReports } from "../explain-reports.js";
import { STATUS } from "../status.js";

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

/** A replay repeats its record's order of tests, so to pool the two would make a coincidence look like a cause. */
function withoutRepeats(runs: readonly PastRun[]): PastRun[] {
  const isReplay = ({ tally }: PastRun): boolean => tally.start?.mode === "replay";
  const ordered = [...runs.filter((run) => !isReplay(run)), ...runs.filter(isReplay)];
  const firstWithSeedOf = (run: PastRun): PastRun | undefined =>
    ordered.find(({ tally }) => tally.start?.seed === run.tally.start?.seed);
  return runs.filter((run) => !isReplay(run) || firstWithSeedOf(run) === run);
}

function inWords(explanation: Explanation, at: number, colours: Screen["colours"]): string[] {
  const { bold, dim } = colours;
  const { signatures, onlyInFailing } = explanation;
  const title =
    signatures.length > 1 ? `${signatures.length} rare failures together` : `${at + 1}. ${signatures[0]}`;
  return [
    ...(at > 0 ? [""] : []),
    bold(printable(title)),
    ...causeLines(explanation).map((line) => `   ${printable(line)}`),
    ...explanation.code
      .flatMap((cause, at) => codeCauseLines(cause, at, "test", colours))
      .map((line) => `   ${line}`),
    ...(onlyInFailing.length > 0 ? [dim("   logged only in failing tests:")] : []),
    ...onlyInFailing.map(
      (one) => `     ${printable(one.template)}  ${dim(`(${describeOnlyInFailing(one, explanation)})`)}`,
    ),
  ];
}

function printJson(explanations: readonly Explanation[]): void {
  const lines = explanations.flatMap(({ signatures, causes, code }) => [
    ...causes.map((cause, at) => {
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
    ...code.map((cause, at) => ({ ...codeCauseJson(cause, at, "test"), signatures })),
  ]);
  for (const line of lines.sort((a, b) => b.importance - a.importance))
    process.stdout.write(`${JSON.stringify(line)}\n`);
  for (const one of explanations.filter(({ causes, code }) => causes.length + code.length === 0))
    process.stderr.write(`${printable(`${one.signatures[0]}: ${causeLines(one).join("; ")}`)}\n`);
}

export const explainCommand: Command = {
  usage: "explain <runs..>",
  summary: "Say what sets failing tests, or failing runs of an instrumented program, apart from passing ones",
  positionals: { runs: "the folders of runs of one system, or of feedback reports; by default logs/latest" },
  flags: { json: { type: "boolean", describe: "print each cause as a line of JSON, best first" } },
  examples: [
    ["explain logs/*_demo", "pool several nights"],
    ["explain reports", "rank the lines of code in what instrument or collect has stored"],
  ],
  async run(args) {
    const names = args.runs as string[];
    if (names.some(holdsReports)) return explainReports(names, args.json === true);
    const given = await readRuns(names);
    const runs = withoutRepeats(given);
    const explanations = explain(runs);
    const screen = new Screen(args.json ? process.stderr : process.stdout);
    if (runs.length < given.length)
      screen.print(
        `left out, as a repeat of the same tests: ${plural(given.length - runs.length, "replay")}`,
      );
    const tests = runs.reduce((sum, { trials }) => sum + trials.length, 0);
    if (explanations.length === 0) screen.print(`no failure to explain in ${plural(tests, "test")}`);
    else if (args.json) printJson(explanations);
    else screen.print(...explanations.flatMap((one, at) => inWords(one, at, screen.colours)));
    return STATUS.pass;
  },
};
