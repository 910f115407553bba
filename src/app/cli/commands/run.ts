import { printable } from "../../../base/printable.js";
import type { Command } from "../command.js";
import { repeatedFlag, SYSTEM_FLAGS, SYSTEM_POSITIONAL, systemOptions, valueFlag } from "../command.js";
import { catchInterruption } from "../interruption.js";
import { STATUS } from "../status.js";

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
    jobs: valueFlag("how many clusters share the tests, at the same time"),
    shard: valueFlag("I/N: run only that part of the tests, as one entry of a CI matrix"),
    only: repeatedFlag("run only the tests that match this glob, or tag:NAME"),
    skip: repeatedFlag("leave out the tests that match this glob, or tag:NAME"),
    include: repeatedFlag("also run the opt-in or skipped tests that match this glob, or tag:NAME"),
    strategy: valueFlag(
      "uniform, or guided: prefer the tests and targets that are likely to bring something new",
    ),
    speeds: valueFlag("equal, or mixed: slow some nodes down, as the seed draws"),
    ...SYSTEM_FLAGS,
    out: valueFlag("the run's folder; by default a new one under logs/"),
    keep: { type: "boolean", describe: "leave the cluster standing at the end" },
    "dry-run": { type: "boolean", describe: "on ssh: only show what would be run on the hosts" },
    capture: { type: "boolean", describe: "capture each Node.js node, so that a failure can be played back" },
    instrument: {
      type: "boolean",
      describe: "count inside each Node.js node, so that explain can name lines of code",
    },
    field: { type: "boolean", describe: "after each test, have each Node.js node explore from its state" },
    resume: valueFlag("carry on the run in this folder, with its count and its seed"),
    shrink: { type: "boolean", describe: "shrink each distinct failure at the end" },
    "shrink-budget": valueFlag("how long to shrink each; by default 20m"),
    "log-budget": valueFlag("how much room the logs may take; by default 1GB"),
    "on-failure": valueFlag("a command to run after each failure"),
    "on-end": valueFlag("a command to run once the reports are written"),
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
    const { iterations, duration, once, seed, only, skip, include, speeds, out, keep, resume } = args;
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
      resume,
      jobs: args.jobs,
      shard: args.shard,
      strategy: args.strategy,
      shrink: args.shrink,
      shrinkBudget: args["shrink-budget"],
      capture: args.capture,
      instrument: args.instrument,
      field: args.field,
      untilFail: args["until-fail"],
      logBudget: args["log-budget"],
      onFailure: args["on-failure"],
      onEnd: args["on-end"],
    };
    if (args["dry-run"]) {
      const lines = await (await import("../../dry-run.js")).dryRun(options);
      process.stdout.write(`${lines.map(printable).join("\n")}\n`);
      return STATUS.pass;
    }
    return statusOf(await runMonkey(options, terminalCaller(interruption)), interruption);
  },
};
