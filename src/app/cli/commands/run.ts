import { printable } from "../../../base/printable.js";
import { type Command, SYSTEM_POSITIONAL } from "../command.js";
import { catchInterruption } from "../interruption.js";
import { optionsIn, RUN_FLAGS } from "../option-flags.js";
import { STATUS } from "../status.js";

export const runCommand: Command = {
  usage: "run [system]",
  summary: "Start a cluster and run tests against it",
  positionals: SYSTEM_POSITIONAL,
  flags: {
    ...RUN_FLAGS,
    "dry-run": { type: "boolean", describe: "on ssh: only show what would be run on the hosts" },
  },
  examples: [
    ["run demo --once", "check every test"],
    ["run --duration 8h", "run overnight"],
    ["run --iterations 2000 --jobs 4", "share the tests among four clusters"],
    ["run --sequence pause,restart --until-fail", "hunt one bug"],
    ["run --resume logs/latest", "carry on a run that was cut off"],
  ],
  async run(args) {
    const interruption = catchInterruption();
    const { runMonkey } = await import("../../monkey.js");
    const { terminalCaller, statusOf } = await import("../terminal-caller.js");
    const options = optionsIn(args);
    if (args["dry-run"]) {
      const lines = await (await import("../../dry-run.js")).dryRun(options);
      process.stdout.write(`${lines.map(printable).join("\n")}\n`);
      return STATUS.pass;
    }
    return statusOf(await runMonkey(options, terminalCaller(interruption)), interruption);
  },
};
