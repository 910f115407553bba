import { UsageError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { wholeNumber } from "../../../base/schema/values.js";
import { suggest } from "../../../base/spelling.js";
import type { ReportBundle } from "../../../tools/instrument/instrument.js";
import { SCHEMES, type Scheme } from "../../../triage/explain/feedback/sites.js";
import { type Arguments, type Command, repeatedFlag, valueFlag } from "../command.js";
import { valueOfFlag } from "../flag-values.js";
import { TOKEN_FLAG, tokenOf } from "../network-flags.js";

const [DEFAULT_SAMPLE, MOST_SAMPLE] = [100, 1_000_000];
const FORM = "instrument (--reports DIR | --upload URL) -- node app.js ARGS";

function warn(text: string): void {
  process.stderr.write(`fuzzy-monkey instrument: ${printable(text)}\n`);
}

function schemesIn(list: string): Scheme[] {
  return list.split(",").map((word) => {
    const scheme = SCHEMES.find((name) => name === word.trim());
    if (!scheme) throw new UsageError(`--schemes: "${word}" is not a scheme. ${suggest(word, SCHEMES)}`);
    return scheme;
  });
}

function globsIn(args: Arguments, flag: string): string[] {
  const globs = (args[flag] ?? []) as string[];
  if (globs.includes("")) throw new UsageError(`--${flag} needs a glob, such as 'src/**'.`);
  return globs;
}

async function deliveryOf(args: Arguments): Promise<(bundle: ReportBundle) => Promise<void>> {
  const { reports, upload } = args as { reports?: string; upload?: string };
  if (reports && upload) throw new UsageError("--reports and --upload cannot be used together.");
  if (reports) {
    const store = new (await import("../../../tools/instrument/report-store.js")).ReportStore(reports);
    return (bundle) => store.putBundle(bundle);
  }
  if (!upload) throw new UsageError(`instrument needs a place for its report: ${FORM}`);
  if (!/^https?:\/\//.test(upload) || !URL.canParse(upload))
    throw new UsageError(`--upload ${upload}: write it as http://HOST:PORT.`);
  const { Outbox } = await import("../../../tools/instrument/collect/outbox.js");
  const outbox = new Outbox({ url: new URL(upload), token: tokenOf(args) }, warn);
  return (bundle) => outbox.send(bundle);
}

export const instrumentCommand: Command = {
  usage: "instrument",
  summary: "Run a Node.js program with counters in its code, and report them with its outcome",
  positionals: {},
  flags: {
    reports: valueFlag("the folder to put the report in"),
    upload: valueFlag("the URL of the collect to send the report to"),
    ...TOKEN_FLAG,
    schemes: valueFlag(`what to count, joined by commas; by default ${SCHEMES.join()}`),
    sample: valueFlag(`count one observation in N; by default ${DEFAULT_SAMPLE}. Use 1 for short runs`),
    include: repeatedFlag(
      "instrument only the files that match this glob; by default all outside node_modules",
    ),
    exclude: repeatedFlag("leave out the files that match this glob"),
  },
  takesCommand: true,
  examples: [
    ["instrument --sample 1 --reports reports -- node app.js input.txt", "one run, for explain reports"],
  ],
  async run(args) {
    const { command = [], schemes = SCHEMES.join() } = args as {
      command?: readonly string[];
      schemes?: string;
    };
    if (command.length === 0) throw new UsageError(`instrument needs a program: ${FORM}`);
    const choice = {
      schemes: schemesIn(schemes),
      sample: valueOfFlag(args, "sample", wholeNumber(1, MOST_SAMPLE)) ?? DEFAULT_SAMPLE,
      include: globsIn(args, "include"),
      exclude: globsIn(args, "exclude"),
      root: process.cwd(),
    };
    const { instrument } = await import("../../../tools/instrument/instrument.js");
    return instrument(command, choice, await deliveryOf(args), warn);
  },
};
