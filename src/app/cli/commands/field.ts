import { UsageError } from "../../../base/errors.js";
import { suggest } from "../../../base/spelling.js";
import { SETTING_FLAGS } from "../../../tools/field/setting-schema.js";
import { type Command, repeatedFlag, valueFlag } from "../command.js";
import { flagsFor } from "../flag-values.js";

const SETTINGS = flagsFor(
  Object.fromEntries(Object.entries(SETTING_FLAGS).map(([flag, [, schema]]) => [flag, schema])),
);
const OF_RUN = {
  snapshots: valueFlag("run: fork or playback; by default fork, where the addon can be built"),
  stopped: { type: "boolean", describe: "run: validate nothing until field start" },
  "oh-darn": repeatedFlag("run: a pattern for output that is a finding, beside errors and crash reports"),
  "no-default-oh-darn": { type: "boolean", describe: "run: only the patterns of --oh-darn are findings" },
  ignore: repeatedFlag("run: a pattern for output that is no finding"),
} as const;
/** The flags that each action takes, beside `--out`. */
const ACTIONS = new Map<string, readonly string[]>([
  ["run", [...Object.keys(SETTINGS), ...Object.keys(OF_RUN)]],
  ["start", []],
  ["stop", []],
  ["status", ["json"]],
  ["config", [...Object.keys(SETTINGS), "json"]],
]);

export const fieldCommand: Command = {
  usage: "field <action> [folder]",
  summary: "Run a Node.js program, and explore in isolated copies of it what could happen next",
  positionals: {
    action: "run, or while that goes on: start, stop, status or config",
    folder: "the same as --out",
  },
  flags: {
    out: valueFlag("the folder for the findings, by which the other actions find the run"),
    ...SETTINGS,
    ...OF_RUN,
    json: { type: "boolean", describe: "status and config: print JSON" },
  },
  verbatim: ["oh-darn", "ignore"],
  takesCommand: true,
  examples: [
    ["field run --out field -- node app.js", "validate a program while it works"],
    ["field status --out field", "what has been found so far"],
    ["field config --out field --cpu 20% --strategy random", "change the limits of a run"],
  ],
  async run(args) {
    const {
      action = "",
      out = args.folder,
      command = [],
    } = args as { action?: string; out?: unknown; command?: string[] };
    const allowed = ACTIONS.get(action);
    if (!allowed)
      throw new UsageError(
        `${action ? `"${action}" is not an action of field` : "field needs an action"}. ${suggest(action, [...ACTIONS.keys()])}`,
      );
    const stray = Object.keys(fieldCommand.flags).find(
      (flag) => flag in args && flag !== "out" && !allowed.includes(flag),
    );
    if (stray) throw new UsageError(`--${stray} has no meaning for field ${action}.`);
    if (args.out !== undefined && args.folder !== undefined)
      throw new UsageError(
        action === "run"
          ? "put -- before the program and its arguments. See --help."
          : "name the folder only once.",
      );
    if (action === "run" && (!out || command.length === 0))
      throw new UsageError(
        `field run needs ${out ? "a program" : "--out"}: field run --out DIR -- node app.js ARGS`,
      );
    if (!out) throw new UsageError(`field ${action} needs --out, with the folder that field run was given.`);
    if (action !== "run" && command.length > 0) throw new UsageError(`field ${action} takes no program.`);
    const { control, run } = await import("../field-actions.js");
    return action === "run" ? run(String(out), command, args) : control(String(out), action, args);
  },
};
