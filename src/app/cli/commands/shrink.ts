import { type Command, programName, RUN_POSITIONAL, repeatedFlag, valueFlag } from "../command.js";
import { catchInterruption } from "../interruption.js";
import { optionsIn } from "../option-flags.js";
import { STATUS } from "../status.js";

export const shrinkCommand: Command = {
  usage: "shrink [run]",
  summary: "Find the shortest sequence that still gives a run's failure, and write it as a test",
  positionals: RUN_POSITIONAL,
  flags: {
    failure: valueFlag("which distinct failure, as explain numbers them; by default 1"),
    budget: valueFlag("how long to take at most; by default 20m"),
    jobs: valueFlag("how many clusters to try at the same time; by default as many as the run had"),
    set: repeatedFlag("KEY=VALUE for a setting whose value the run's folder does not hold"),
    json: { type: "boolean", describe: "end with one line of JSON: {sequence, command, failed, tried}" },
  },
  examples: [["shrink logs/latest --failure 2 --budget 5m", "shrink the second distinct failure"]],
  async run(args) {
    const interruption = catchInterruption();
    const { commandOf } = await import("../../../report/wording.js");
    const { openRunFolder } = await import("../../../journal/run-folder.js");
    const { jobCount } = await import("../../../run/plan/options.js");
    const { shrinkFailure } = await import("../../shrinking.js");
    const { timeLimit } = await import("../../../base/schema/values.js");
    const { terminalCaller } = await import("../terminal-caller.js");
    const { ordinal, valueOfFlag } = await import("../flag-values.js");
    const [number = 1, budgetMs, jobs] = [
      valueOfFlag(args, "failure", ordinal),
      valueOfFlag(args, "budget", timeLimit),
      valueOfFlag(args, "jobs", jobCount),
    ];
    const set = optionsIn(args).set as Record<string, string>;
    const folder = openRunFolder(args.run as string | undefined);
    const caller = terminalCaller(interruption, args.json ? process.stderr : process.stdout);
    const result = await shrinkFailure(folder, number, { budgetMs, jobs, set }, caller).finally(caller.stop);
    const { sequence, failed, tried } = result;
    const command = commandOf(result.args, programName());
    if (args.json) process.stdout.write(`${JSON.stringify({ sequence, command, failed, tried })}\n`);
    return interruption.status() ?? (result.test && failed > 0 ? STATUS.pass : STATUS.error);
  },
};
