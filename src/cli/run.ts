import type { Command } from "./command.js";
import { repeatedFlag, SYSTEM_FLAGS, SYSTEM_POSITIONAL, systemOptions, valueFlag } from "./command.js";
import { catchInterruption } from "./interruption.js";
import { STATUS } from "./status.js";

export const runCommand: Command = {
  usage: "run [system]",
  summary: "Start a cluster and run tests against it",
  positionals: SYSTEM_POSITIONAL,
  flags: {
    iterations: valueFlag("how many tests to run; by default 100"),
    duration: valueFlag("how long to go on starting tests, such as 8h"),
    once: { type: "boolean", describe: "run each test once, in a fixed order" },
    sequence: valueFlag("run these tests, joined by commas, over and over"),
    "until-fail": {
      type: "boolean",
      describe: "stop at the first failure; unbounded unless a limit is given",
    },
    seed: valueFlag("make the same draws as the run with this seed"),
    only: repeatedFlag("run only the tests that match this glob, or tag:NAME"),
    skip: repeatedFlag("leave out the tests that match this glob, or tag:NAME"),
    include: repeatedFlag("also run the opt-in or skipped tests that match this glob, or tag:NAME"),
    speeds: valueFlag("equal, or mixed: slow some nodes down, as the seed draws"),
    ...SYSTEM_FLAGS,
    out: valueFlag("the run's folder; by default a new one under logs/"),
    keep: { type: "boolean", describe: "leave the cluster standing at the end" },
  },
  examples: [
    ["run demo --once", "check every test"],
    ["run --duration 8h", "run overnight"],
    ["run --sequence pause,restart --until-fail", "hunt one bug"],
  ],
  async run(args) {
    const interruption = catchInterruption();
    const { runMonkey } = await import("../monkey.js");
    const { TerminalReporter } = await import("../report/terminal.js");
    const { iterations, duration, once, seed, only, skip, include, speeds, out, keep } = args;
    const sequence = (args.sequence as string | undefined)
      ?.split(",")
      .map((name) => name.trim())
      .filter(Boolean);
    const options = {
      ...systemOptions(args),
      iterations,
      duration,
      once,
      sequence,
      seed,
      only,
      skip,
      include,
      speeds,
      out,
      keep,
    };
    // Started through npm, the program is not on the user's own PATH.
    const program = process.env.npm_execpath ? "npx fuzzy-monkey" : "fuzzy-monkey";
    const { verdict } = await runMonkey(
      { ...options, untilFail: args["until-fail"] },
      {
        signal: interruption.signal,
        onStrayErrors(report) {
          process.removeAllListeners("uncaughtException").on("uncaughtException", report);
        },
        reporterFor(folder) {
          const reporter = new TerminalReporter({
            output: process.stdout,
            errorOutput: process.stderr,
            folder,
            program,
          });
          return (event) => reporter.report(event);
        },
      },
    );
    return verdict === "interrupted" ? (interruption.status() ?? STATUS.error) : STATUS[verdict];
  },
};
