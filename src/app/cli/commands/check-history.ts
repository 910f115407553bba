import { existsSync } from "node:fs";
import { UsageError } from "../../../base/errors.js";
import { printable } from "../../../base/printable.js";
import { size, timeLimit } from "../../../base/schema/values.js";
import { suggest } from "../../../base/spelling.js";
import { MODEL_NAMES } from "../../../history/checkers/index.js";
import { DEFAULT_BUDGET, type Judgement } from "../../../history/operation.js";
import { type Command, valueFlag } from "../command.js";
import { valueOfFlag } from "../flag-values.js";
import { STATUS } from "../status.js";

/** The first of these that any file gives is the command's. */
const STATUSES = [
  ["unreadable", STATUS.usage],
  ["invalid", STATUS.fail],
  ["unknown", STATUS.error],
] as const;

/** A run's own file always ends on keys that were still in use. In any other, a set that was never read is in doubt. */
function withUnread(judgement: Judgement, clock: "time" | "lines"): Judgement {
  const isInDoubt = judgement.verdict === "valid" && judgement.unread && clock === "lines";
  return isInDoubt ? { verdict: "unknown", why: "a key was not read after its adds" } : judgement;
}

export const checkHistoryCommand: Command = {
  usage: "check-history <files..>",
  summary: "Check what clients saw, in our own histories or in Jepsen's",
  positionals: { files: "a run's history.jsonl, an EDN history or a Jepsen log; - is standard input" },
  flags: {
    model: valueFlag(`${MODEL_NAMES.join(", ")}, or a file that exports a model`),
    json: { type: "boolean", describe: "print a line of JSON for each file" },
    timeout: valueFlag("how long the check of a file may take; by default 1m"),
    memory: valueFlag("how much memory it may take; by default 500MB"),
  },
  examples: [["check-history logs/latest/history.jsonl --model register", "check a run's history again"]],
  async run({ files = [], model: given, json, ...limits }) {
    const { CheckerClient } = await import("../../../run/workload/checker-client.js");
    const { readHistory } = await import("../../../history/formats/history-file.js");
    const { accountsOf } = await import("../../../history/wording.js");

    const { loadModel } = await import("../../../system/files/model-source.js");
    const [name, file] = [MODEL_NAMES.find((one) => one === given), String(given)];
    if ((files as string[]).length === 0) throw new UsageError("name at least one file. See --help.");
    if (given === undefined) throw new UsageError(`--model is required. ${suggest("", MODEL_NAMES)}`);
    if (!name && !existsSync(file))
      throw new UsageError(`--model ${file} is not a model or a file. ${suggest(file, MODEL_NAMES)}`);
    if (!name) await loadModel({ file });
    const budget = {
      ms: valueOfFlag(limits, "timeout", timeLimit) ?? DEFAULT_BUDGET.ms,
      bytes: valueOfFlag(limits, "memory", size) ?? DEFAULT_BUDGET.bytes,
    };
    const checker = new CheckerClient({ model: name ?? { file }, budget });
    const seen = new Set<Judgement["verdict"] | "unreadable">();
    for (const path of files as string[]) {
      const history = await readHistory(path, name).catch((error: Error) => {
        process.stderr.write(`fuzzy-monkey: ${printable(error.message)}\n`);
        seen.add("unreadable");
      });
      if (!history) continue;
      const judgement = withUnread(await checker.check(history.operations), history.clock);
      const { verdict } = judgement;
      const accounts = verdict === "invalid" ? accountsOf(judgement.violations, history.clock) : [];
      const lines = [
        printable(`${path}: ${verdict}${verdict === "unknown" ? `, as ${judgement.why}` : ""}`),
        ...(verdict === "valid" && judgement.unread
          ? [`  keys that had not been read yet when their cluster was shut down: ${judgement.unread}`]
          : []),
        ...accounts.flatMap(({ message, details }) => [
          `  ${message}`,
          ...details.map((line) => `    ${line}`),
        ]),
      ];
      process.stdout.write(`${json ? JSON.stringify({ file: path, verdict }) : lines.join("\n")}\n`);
      seen.add(verdict);
    }
    await checker.close();
    return STATUSES.find(([sort]) => seen.has(sort))?.[1] ?? STATUS.pass;
  },
};
