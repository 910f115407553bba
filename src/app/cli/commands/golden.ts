import { UsageError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { wholeNumber } from "../../../base/schema/values.js";
import { Screen } from "../../../report/screen.js";
import { plural } from "../../../report/wording.js";
import type { Listener } from "../../../tools/golden/check.js";
import type { Suite } from "../../../tools/golden/model.js";
import {
  goldenOptionKeys,
  type Options,
  parseOptions,
  withRecording,
} from "../../../tools/golden/options.js";
import { type SessionResult, verdictOf } from "../../../tools/golden/result.js";
import { sessionLines, summaryLines } from "../../../tools/golden/wording.js";
import { type Command, valueFlag } from "../command.js";
import { flagsFor, valueOfFlag } from "../flag-values.js";
import { catchInterruption } from "../interruption.js";
import { STATUS } from "../status.js";

const [DEFAULT_RUNS, MAX_RUNS] = [8, 100];

const onProgress: Listener["onProgress"] = (text) => process.stderr.write(`${printable(text)}\n`);

function printSession(screen: Screen, result: SessionResult): void {
  const { green, red, yellow } = screen.colours;
  const [heading = "", ...lines] = sessionLines(result);
  const paint = { pass: green, fail: red, invalid: yellow, error: yellow }[result.verdict];
  screen.print(
    heading.replace(/^\S+/, (label) => paint(label)),
    ...lines.map((line) =>
      line.startsWith("    -") ? red(line) : line.startsWith("    +") ? green(line) : line,
    ),
  );
}

async function check(suite: Suite, options: Options): Promise<number> {
  const { checkSuite } = await import("../../../tools/golden/check.js");
  const screen = new Screen(process.stdout);
  const result = await checkSuite(suite, options, {
    onProgress,
    onSession: (one) => printSession(screen, one),
  });
  screen.print(
    ...summaryLines(result),
    ...(options.record && !result.recorded ? ["nothing was recorded"] : []),
  );
  return result.verdict === "interrupted" ? STATUS.error : STATUS[result.verdict];
}

/** Only the masks go to standard output, so that they can be redirected. */
async function proposeMasks(suite: Suite, options: Options, runs: number): Promise<number> {
  const { learn } = await import("../../../tools/golden/learn/learn.js");
  const { proposalsYaml } = await import("../../../tools/golden/learn/proposals.js");
  const { proposals, sessions } = await learn(suite, options, runs, { onProgress });
  if (options.signal?.aborted) return STATUS.error;
  const screen = new Screen(process.stderr);
  for (const session of sessions) printSession(screen, session);
  const verdict = verdictOf(sessions);
  if (proposals.length === 0)
    screen.print(verdict === "pass" ? "no more masks are needed" : "no masks to propose");
  else {
    screen.print(
      printable(`${plural(proposals.length, "mask")} to review, and to add to those of ${suite.file}:`),
    );
    process.stdout.write(proposalsYaml(proposals));
  }
  return STATUS[verdict];
}

export const goldenCommand: Command = {
  usage: "golden [file]",
  summary: "Check that a candidate answers scripted TCP sessions exactly as a reference does",
  positionals: { file: "a golden file, or a folder with a golden.yaml; by default the present folder" },
  flags: {
    ...flagsFor(goldenOptionKeys),
    learn: { type: "boolean", describe: "run the reference against itself, and propose masks" },
    runs: valueFlag(`with --learn: how many times; by default ${DEFAULT_RUNS}`),
  },
  examples: [
    ["golden sessions.yaml", "compare the candidate with the reference"],
    ["golden sessions.yaml --learn", "find out what needs a mask"],
  ],
  async run({ file = ".", learn, runs, ...flags }) {
    const { loadSuite } = await import("../../../tools/golden/file/load.js");

    const clash = learn && ["record", "recorded", "recording", "junit"].find((name) => flags[name]);
    if (clash) throw new UsageError(`--learn and --${clash} do not go together.`);
    if (runs !== undefined && !learn) throw new UsageError("--runs goes only with --learn.");
    const count = valueOfFlag({ runs }, "runs", wholeNumber(2, MAX_RUNS)) ?? DEFAULT_RUNS;
    const interruption = catchInterruption();
    const options = parseOptions({ ...flags, signal: interruption.signal });
    const suite = withRecording(loadSuite(String(file)), options);
    const status = await (learn ? proposeMasks(suite, options, count) : check(suite, options));
    return interruption.status() ?? status;
  },
};
