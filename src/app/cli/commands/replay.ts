import { z } from "zod";
import { optionKeys } from "../../../run/plan/options.js";
import { type Command, RUN_POSITIONAL, valueFlag } from "../command.js";
import { flagsFor } from "../flag-values.js";
import { catchInterruption } from "../interruption.js";
import { optionsIn } from "../option-flags.js";

export const replayCommand: Command = {
  usage: "replay [run]",
  summary: "Play a run's tests again on a new cluster, with the same targets, delays and speeds",
  positionals: RUN_POSITIONAL,
  flags: {
    from: valueFlag("the number of the first test to play"),
    to: valueFlag("the number of the last test to play"),
    ...flagsFor(
      z.object(optionKeys).pick({ set: true, backend: true, untilFail: true, out: true, keep: true }).shape,
    ),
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
