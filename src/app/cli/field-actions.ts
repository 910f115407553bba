import type { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { oneOf } from "../../base/schema/values.js";
import { invalidRegex } from "../../log/pattern.js";
import { alignColumns } from "../../report/table.js";
import { askCoordinator, type Request } from "../../tools/field/control.js";
import { ohDarnTest, type TextPattern } from "../../tools/field/oh-darn.js";
import { runInField } from "../../tools/field/run.js";
import { locateStrategy } from "../../tools/field/search/strategy-file.js";
import { SETTING_FLAGS } from "../../tools/field/setting-schema.js";
import { DEFAULT_SETTINGS, type Settings } from "../../tools/field/settings.js";
import { describeSettings, describeStatus, type Status, savedStatus } from "../../tools/field/status.js";
import type { Arguments } from "./command.js";
import { valueOfFlag } from "./flag-values.js";
import { STATUS } from "./status.js";

function changesIn(args: Arguments): Partial<Settings> {
  const given = Object.entries(SETTING_FLAGS).flatMap(([flag, [key, schema]]) =>
    flag in args ? [[key, valueOfFlag(args, flag, schema as z.ZodType)]] : [],
  );
  const changes: Partial<Settings> = Object.fromEntries(given);
  return changes.strategy ? { ...changes, strategy: locateStrategy(changes.strategy) } : changes;
}

function patternsIn(args: Arguments, flag: string): TextPattern[] {
  return ((args[flag] ?? []) as readonly string[]).map((source) => {
    try {
      return [new RegExp(source).source, ""];
    } catch (error) {
      throw new UsageError(`--${flag} ${invalidRegex(source, error)}`);
    }
  });
}

export function run(out: string, command: readonly string[], args: Arguments): Promise<number> {
  return runInField(command, {
    out,
    settings: { ...DEFAULT_SETTINGS, ...changesIn(args) },
    snapshots: valueOfFlag(args, "snapshots", oneOf("a way to snapshots", ["fork", "playback"])),
    isStopped: args.stopped === true,
    isOhDarn: ohDarnTest({
      ohDarn: patternsIn(args, "oh-darn"),
      withDefaults: args["no-default-oh-darn"] !== true,
      ignore: patternsIn(args, "ignore"),
    }),
  });
}

/** No validation is no pass. */
function verdictOf({ findings, validations }: Status): number {
  if (findings.length > 0) return STATUS.fail;
  return validations > 0 ? STATUS.pass : STATUS.error;
}

export async function control(out: string, action: string, args: Arguments): Promise<number> {
  const changes = changesIn(args);
  const live = await askCoordinator(out, { action: action as Request["action"], changes });
  const saved = live ? undefined : savedStatus(out);
  const status: Status | undefined = live ?? (saved && { ...saved, state: "ended", control: undefined });
  if (!status) throw new UsageError(`${out} is not the folder of a field run.`);
  const onlyLooks = action === "status" || (action === "config" && Object.keys(changes).length === 0);
  if (!live && !onlyLooks) throw new UsageError(`the program that was validated into ${out} has ended.`);
  const lines =
    action === "config" ? alignColumns(describeSettings(status.settings)) : describeStatus(status);
  const json = JSON.stringify(action === "config" ? status.settings : status);
  process.stdout.write(
    `${args.json ? json : lines.slice(0, /^(start|stop)$/.test(action) ? 1 : undefined).join("\n")}\n`,
  );
  return action === "status" ? verdictOf(status) : STATUS.pass;
}
