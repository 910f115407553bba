import { printable } from "../log/text.js";
import type { Command } from "./command.js";
import { programName, RUN_POSITIONAL, valueFlag } from "./command.js";
import { STATUS } from "./status.js";

export const reportCommand: Command = {
  usage: "report [run]",
  summary: "Write a run's reports again, also while it is going or after it was killed",
  positionals: RUN_POSITIONAL,
  flags: { against: valueFlag("an older run's folder: show new failures and slower recoveries") },
  examples: [
    ["report", "see how the latest run stands"],
    ["report logs/latest --against logs/release-1.4", "see what has changed since a release"],
  ],
  async run(args) {
    const { openRunFolder, writeJson } = await import("../run/storage/run-folder.js");
    const { readRun } = await import("../report/recorded-run.js");
    const { compareRuns, comparisonLists } = await import("../report/comparison.js");
    const { writeReports } = await import("../report/files.js");
    const { problemDigest, verdictLine } = await import("../report/digest.js");
    const { Screen } = await import("../report/screen.js");
    const { describeRun, resumeAdvice } = await import("../report/wording.js");
    const run = await readRun(openRunFolder(args.run as string | undefined));
    const old = args.against === undefined ? undefined : await readRun(openRunFolder(args.against as string));
    const comparison = old && compareRuns(run, old);
    const { folder, tally, verdict } = run;
    if (verdict !== "running") writeJson(folder.summary, tally.summary);
    writeReports(run, comparison);
    const screen = new Screen(process.stdout);
    const changes = (comparison ? comparisonLists(run, comparison) : []).flatMap(([heading, items]) => [
      `  ${heading}${items.length > 0 ? ":" : "."}`,
      ...items.map((item) => `    ${item}`),
    ]);
    const resume = resumeAdvice(folder.path, programName());
    screen.print(
      screen.colours.bold(printable(describeRun(run.start))),
      ...problemDigest(tally, screen.colours),
      ...(old ? ["", `against ${old.folder.path}:`, ...changes] : []).map(printable),
      "",
      verdictLine(tally, verdict, screen.colours),
      ...[
        `report: ${folder.report}`,
        ...(verdict === "interrupted" && run.start.mode !== "replay" ? [resume] : []),
      ].map(printable),
    );
    return STATUS.pass;
  },
};
