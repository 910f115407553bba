import type { Command } from "../command.js";
import { RUN_POSITIONAL, repeatedFlag, valueFlag } from "../command.js";
import { catchInterruption } from "../interruption.js";
import { optionsIn } from "../option-flags.js";

export const replayCommand: Command = {
  usage: "replay [run]",
  summary: "Play a run's tests again on a new cluster, with the same targets, delays and speeds",
  positionals: RUN_POSITIONAL,
  flags: {
    from: valueFlag("the number of the first test to play"),
    to: valueFlag("the number of the last test to play"),
    set: repeatedFlag("KEY=VALUE for a setting that is to differ from the run's"),
    backend: valueFlag("where the nodes run, if not where the run's did"),
    "until-fail": { type: "boolean", describe: "stop at the first failure" },
    out: valueFlag("the replay's own folder; by default a new one under logs/"),
    keep: { type: "boolean", describe: "leave the cluster standing at the end" },
  },
  examples: [["replay logs/latest --from 410 --to 412", "play the last tests before a failure"]],
  async run(args) {
    const interruption = catchInterruption();
    const { replayMonkey } = await import("../../monkey.js");
    const { openRunFolder } = await import("../../../journal/run-folder.js");
    const { terminalCaller, statusOf } = await import("../terminal-caller.js");
    const { ordinal, valueOfFlag } = await import("../flag-values.js");
    const stretch = { from: valueOfFlag(args, "from", ordinal), to: valueOfFlag(args, "to", ordinal) };
    const changes = optionsIn(args);
    const record = openRunFolder(args.run as string | undefined);
    return statusOf(await replayMonkey(record, stretch, changes, terminalCaller(interruption)), interruption);
  },
};
