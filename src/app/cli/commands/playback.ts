import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { HarnessError, UsageError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { timeLimit, wholeNumber } from "../../../base/schema/values.js";
import { plural } from "../../../report/wording.js";
import { type PlaybackOptions, playBack } from "../../../tools/capture/playback.js";
import { capturesIn } from "../../../tools/capture/suite.js";
import { describeOutcome } from "../../../tools/capture/wording.js";
import { type Arguments, type Command, valueFlag } from "../command.js";
import { ordinal, valueOfFlag } from "../flag-values.js";
import { MAX_PORT } from "../network-flags.js";
import { STATUS } from "../status.js";

const STATUS_OF = {
  end: STATUS.pass,
  mismatch: STATUS.fail,
  damage: STATUS.usage,
  gap: STATUS.error,
} as const;
function optionsOf(args: Arguments): PlaybackOptions {
  const { out, program, node } = args as Record<string, string | undefined>;
  const [stopAt, port, timeoutMs] = [
    valueOfFlag(args, "stop-at", ordinal),
    valueOfFlag(args, "inspect", wholeNumber(0, MAX_PORT)),
    valueOfFlag(args, "timeout", timeLimit),
  ];
  if (stopAt !== undefined && port === undefined) throw new UsageError("--stop-at needs --inspect.");
  if (args.quiet && port !== undefined)
    throw new UsageError("--quiet and --inspect cannot be used together.");
  return {
    out,
    program,
    node,
    timeoutMs,
    isQuiet: args.quiet === true,
    inspect: port === undefined ? undefined : { port, stopAt },
  };
}

async function playOne(file: string, options: PlaybackOptions, output: NodeJS.WriteStream): Promise<number> {
  const played = await playBack(file, options);
  const { outcome } = played;
  if (outcome.kind === "interrupted") return outcome.status;
  output.write(`${describeOutcome(file, outcome, played).join("\n")}\n`);
  return STATUS_OF[outcome.kind];
}

async function playSuite(folder: string, options: PlaybackOptions): Promise<number> {
  if (options.inspect) throw new UsageError("--inspect needs one capture, not a folder.");
  const statuses: number[] = [];
  for (const file of capturesIn(folder)) {
    const out = options.out && join(options.out, relative(folder, file));
    const status = await playOne(file, { ...options, out, isQuiet: true }, process.stdout).catch(
      (error: unknown) => {
        if (!(error instanceof UsageError || error instanceof HarnessError)) throw error;
        process.stdout.write(`${printable(error.message)}\n`);
        return error instanceof UsageError ? STATUS.usage : STATUS.error;
      },
    );
    if (status > STATUS.error) return status;
    statuses.push(status);
  }
  const [passed, failed] = [STATUS.pass, STATUS.fail].map(
    (one) => statuses.filter((status) => status === one).length,
  ) as [number, number];
  const unplayed = statuses.length - passed - failed;
  process.stdout.write(
    `\n${plural(statuses.length, "capture")}: ${passed} matched, ${failed} did not${unplayed > 0 ? `, ${unplayed} could not be played` : ""}\n`,
  );
  return [STATUS.fail, STATUS.usage, STATUS.error].find((status) => statuses.includes(status)) ?? STATUS.pass;
}

export const playbackCommand: Command = {
  usage: "playback <capture>",
  summary:
    "Run a program again from its capture, with no network, files or waiting, and compare what it does",
  positionals: { capture: "a capture, or a folder of them" },
  flags: {
    out: valueFlag("write what happened as a new capture, which equals the old if playback is stable"),
    program: valueFlag("the program's main file, if not the one that was captured"),
    node: valueFlag("the Node.js to play it on"),
    timeout: valueFlag(
      "give up on a program that hangs; by default after a minute and twice its recorded life",
    ),
    quiet: { type: "boolean", describe: "do not show what the program prints" },
    inspect: valueFlag(
      "wait for a debugger, and stop at a mismatch; --inspect=PORT for another port than 9229",
    ),
    "stop-at": valueFlag("with --inspect: stop at the event on this line"),
  },
  implied: { inspect: "9229" },
  examples: [
    ["playback app.capture", "see that the program still does the same"],
    ["playback app.capture --inspect --stop-at 812", "debug one event"],
    ["playback test/captures", "play a regression suite"],
  ],
  async run(args) {
    const [path, options] = [args.capture as string | undefined, optionsOf(args)];
    if (!path) throw new UsageError("playback needs a capture, or a folder of them. See --help.");
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    // Standard output is the program's.
    return isFolder ? playSuite(path, options) : playOne(path, options, process.stderr);
  },
};
