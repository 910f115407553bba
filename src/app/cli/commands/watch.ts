import { deferred } from "../../../base/deadline.js";
import { DURATION_HINT, MAX_DURATION_MS, parseDuration } from "../../../base/duration.js";
import { messageOf, UsageError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { ohDarnPatterns } from "../../../log/oh-darn/rules.js";
import { OhDarnTally } from "../../../log/oh-darn/tally.js";
import { invalidRegex, type Pattern, warningsAbout } from "../../../log/pattern.js";
import { LogStore } from "../../../log/store.js";
import { quoteRecord } from "../../../log/text.js";
import { linesBefore } from "../../../log/text-scanner.js";
import { explain } from "../../../log/watch/explanation.js";
import { describeExpectation, type Expectation } from "../../../log/watch/matching.js";
import { Watch } from "../../../log/watch/watch.js";
import { plural } from "../../../report/wording.js";
import { type Arguments, type Command, repeatedFlag, valueFlag } from "../command.js";
import { note, PORT_FLAGS } from "../network-flags.js";
import { STATUS } from "../status.js";
import { quoteLine, type Result, watchPort, watchText } from "../watch-input.js";

function patternsOf(args: Arguments, flag: string): Pattern[] | undefined {
  return (args[flag] as readonly string[] | undefined)?.map((source) => {
    if (source === "") throw new UsageError(`--${flag} must not be empty, as it would match every line.`);
    try {
      return { regex: new RegExp(source) };
    } catch (error) {
      throw new UsageError(`--${flag} ${invalidRegex(source, error)}`);
    }
  });
}

function timeoutOf({ timeout }: Arguments): number | undefined {
  const ms = timeout === undefined ? undefined : (parseDuration(String(timeout)) ?? 0);
  if (ms === undefined || (ms > 0 && ms <= MAX_DURATION_MS)) return ms;
  throw new UsageError(
    `--timeout is "${timeout}", which is not a duration from 1ms to 24d: ${DURATION_HINT}.`,
  );
}

function report(
  { outcome, lines, when, quote }: Result,
  expectations: readonly Expectation[],
  tally: OhDarnTally,
): number {
  const why = outcome.kind === "met" ? undefined : explain(outcome, expectations, { when, quote });
  const met =
    outcome.kind === "met"
      ? expectations.flatMap((one, at) =>
          outcome.lines[at] ? `met: ${describeExpectation(one)} by ${quote(outcome.lines[at])}` : [],
        )
      : [];
  const verdict = why || tally.count > 0 ? "fail" : tally.cutLines > 0 ? "error" : "pass";
  const counts = `${plural(lines, "line")} read, ${plural(tally.count, "Oh Darn line")}, ${tally.excused} ignored`;
  const output = [
    ...met,
    ...(why ? [`${why.kind}: ${why.message}`, ...why.details.map((line) => `  ${line}`)] : []),
    ...tally.describe(quote),
    ...(tally.cutLines > 0 ? [`lost: the end of ${plural(tally.cutLines, "line")} of more than 1 MiB`] : []),
    `${{ pass: "PASSED", fail: "FAILED", error: "NO VERDICT" }[verdict]}: ${counts}`,
  ];
  process.stdout.write(`${output.map(printable).join("\n")}\n`);
  return STATUS[verdict];
}

export const watchCommand: Command = {
  usage: "watch [file]",
  summary: "Look for expected lines and Oh Darns in a log file, or on a syslog port",
  positionals: { file: "a log, plain or gzipped; by default standard input" },
  flags: {
    expect: repeatedFlag("a pattern that needs a line of its own"),
    strict: { type: "boolean", describe: "the lines must come in the order given" },
    "oh-darn": repeatedFlag("a pattern that no line may match, beside errors and crash reports"),
    "no-default-oh-darn": { type: "boolean", describe: "only the patterns of --oh-darn are Oh Darns" },
    ignore: repeatedFlag("a pattern that excuses an Oh Darn line"),
    timeout: valueFlag("how long to wait on a port (by default 30s) or a pipe"),
    ...PORT_FLAGS,
  },
  verbatim: ["expect", "oh-darn", "ignore"],
  examples: [
    ["watch old.log.gz --expect 'peer n2 lost' 'became leader'", "try patterns on an old log"],
    ["watch --port 5514 --expect '^ready' --timeout 10s", "wait for a line"],
  ],
  async run(args) {
    const [expected = [], ownOhDarn, ignore = []] = ["expect", "oh-darn", "ignore"].map((flag) =>
      patternsOf(args, flag),
    );
    const isPort = args.port !== undefined;
    const file = args.file as string | undefined;
    if (isPort && file) throw new UsageError("give a file or --port, not both.");
    const ohDarn = ohDarnPatterns(ownOhDarn ?? [], args["no-default-oh-darn"] !== true);
    if (expected.length === 0 && (isPort || !ownOhDarn)) throw new UsageError("--expect is required.");
    if (!isPort && !file && process.stdin.isTTY)
      throw new UsageError("give a file, --port, or a log on standard input.");
    const expectations = expected.map((pattern) => ({ patterns: [pattern] }));
    const decided = deferred();
    const store = new LogStore(decided.reject);
    const tally = isPort
      ? new OhDarnTally(ohDarn, ignore, (line) => store.before(line))
      : new OhDarnTally([], ignore, linesBefore);
    const search = {
      watch: new Watch(expectations, args.strict === true),
      ohDarn,
      ...{ tally, store, decided },
      timeoutMs: timeoutOf(args),
    };
    for (const warning of warningsAbout([...expected, ...(ownOhDarn ?? []), ...ignore]))
      note(printable(warning));
    try {
      return report(
        await (isPort ? watchPort(args, search) : watchText(file ?? "-", search)),
        expectations,
        tally,
      );
    } catch (error) {
      // A failure outranks an error.
      if (tally.count === 0) throw error;
      note(printable(messageOf(error)));
      process.stdout.write(
        `${tally
          .describe(isPort ? quoteRecord : quoteLine)
          .map(printable)
          .join("\n")}\n`,
      );
      return STATUS.fail;
    }
  },
};
