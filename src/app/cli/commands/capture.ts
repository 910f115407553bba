import { UsageError } from "../../../base/errors.js";
import { type Command, valueFlag } from "../command.js";

export const captureCommand: Command = {
  usage: "capture",
  summary: "Run a Node.js program, and record all that passes between it and the world",
  positionals: {},
  flags: { out: valueFlag("the capture to write. It can hold secrets, so only you can read it") },
  takesCommand: true,
  examples: [["capture --out app.capture -- node app.js --port 8080", "record one life of a server"]],
  async run(args) {
    const { out, command = [] } = args as { out?: string; command?: readonly string[] };
    if (!out || command.length === 0)
      throw new UsageError(
        `capture needs ${out ? "a program" : "--out"}: capture --out FILE -- node app.js ARGS`,
      );
    const { capture } = await import("../../../tools/capture/capture.js");
    return capture(command, out);
  },
};
