// How a coordinator stands: `status.json`, and the same in words.

import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../../base/duration.js";
import { codeOf, messageOf, UsageError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { formatSize } from "../../base/size.js";
import { plural } from "../../report/wording.js";
import { describeFinding } from "./finding.js";
import type { Tally } from "./findings-file.js";
import type { Settings } from "./settings.js";

export const STATUS_FORMAT = 1;

export interface Counts {
  /** Those that showed something, and those that could not. */
  validations: number;
  troubles: number;
  /** Validations whose time was up before their strategy was done. */
  unfinished: number;
  paths: number;
  cuts: number;
  longestPauseMs: number;
  lastCut?: string;
  lastTrouble?: string;
}

export interface Status extends Readonly<Counts> {
  readonly format: typeof STATUS_FORMAT;
  readonly state: "waiting" | "validating" | "backing off" | "stopped" | "ended";
  /** Why it is backing off. */
  readonly hindrance?: string;
  readonly snapshots: "fork" | "playback";
  /** The folder that has the coordinator's socket, while it runs. */
  readonly control?: string;
  readonly restless: number;
  readonly cpuMs: number;
  readonly settings: Settings;
  readonly findings: readonly Tally[];
}

const fileIn = (folder: string): string => join(folder, "status.json");

export function saveStatus(folder: string, status: Status): void {
  writeFileSync(`${fileIn(folder)}.new`, `${JSON.stringify(status, undefined, 2)}\n`, { mode: 0o600 });
  renameSync(`${fileIn(folder)}.new`, fileIn(folder));
}

export function savedStatus(folder: string): Status | undefined {
  try {
    const status: Status | null = JSON.parse(readFileSync(fileIn(folder), "utf8"));
    if (status?.format !== STATUS_FORMAT || !status.settings || !Array.isArray(status.findings))
      throw new Error(`it is not a status of field validation in format ${STATUS_FORMAT}`);
    return status;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new UsageError(`cannot read ${fileIn(folder)}: ${messageOf(error)}.`);
  }
}

export function describeSettings(settings: Settings): string[][] {
  const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`;
  return [
    ["cpu", percent(settings.cpu)],
    ["memory", formatSize(settings.memoryBytes)],
    ["busy", percent(settings.busy)],
    ["interval", formatDuration(settings.intervalMs)],
    ["max-time", formatDuration(settings.maxTimeMs)],
    ["max-step", formatDuration(settings.maxStepMs)],
    ["strategy", printable(settings.strategy)],
    ["seed", printable(settings.seed)],
  ];
}

export function summarize({ validations, paths, findings }: Status): string {
  return `${plural(validations, "validation")}, ${plural(paths, "path")}, ${plural(findings.length, "finding")}`;
}

/** What keeps the count of findings from being the whole truth. */
export function reservations(status: Status): string[] {
  const { validations, troubles, unfinished, cuts, restless } = status;
  const idle =
    restless > 0
      ? "another thread of the program was at work at each call of desireSnapshot"
      : "the program did not call desireSnapshot while a snapshot was on offer";
  return [
    troubles > 0 &&
      `${plural(troubles, "validation")} showed nothing, the last because ${status.lastTrouble}`,
    cuts > 0 && `${plural(cuts, "path")} cut short, as ${status.lastCut}`,
    unfinished > 0 && `${plural(unfinished, "validation")} ended before all paths were walked`,
    validations + troubles + unfinished === 0 &&
      status.state !== "validating" &&
      `nothing was validated: ${status.hindrance ?? idle}`,
  ].flatMap((line) => (line ? printable(line) : []));
}

export function describeStatus(status: Status): string[] {
  const { state, hindrance, snapshots, cpuMs, longestPauseMs } = status;
  return [
    `${state}${state === "backing off" ? `: ${hindrance}` : ""}`,
    summarize(status),
    `snapshots by ${snapshots}, ${formatDuration(cpuMs)} of processor time${longestPauseMs > 0 ? `, longest pause ${longestPauseMs.toFixed(1)}ms` : ""}`,
    ...reservations(status),
    ...status.findings.map((tally) => `${plural(tally.times, "time")} ${describeFinding(tally)}`),
  ];
}
