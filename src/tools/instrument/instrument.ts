// Runs a command with counters in its Node.js processes, and makes one report of them all.

import { randomBytes, randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { poll } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { shellStatus } from "../../base/exit-status.js";
import { isAlive } from "../../base/proc.js";
import { FEEDBACK_FORMAT, type Report, schemesOf } from "../../triage/explain/feedback/sites.js";
import { type Preload, preloading } from "../inject/preload.js";
import { standIn } from "../inject/stand-in.js";
import { Countdown, xorshift } from "./countdown.js";
import { type Choice, ORDERS_VARIABLE, type Orders, SPOOL } from "./orders.js";
import { processOf, Snapshots } from "./snapshots.js";
import { CountTally } from "./tally.js";

export const COUNTERS_PRELOAD: Preload = { bundle: "counters.cjs", variable: ORDERS_VARIABLE };

/** How long the counts are waited for, at most: before a signal, and of processes that outlive the command. */
const [BEFORE_SIGNAL_MS, AT_END_MS] = [10_000, 1000];
const HARMLESS: readonly NodeJS.Signals[] = ["SIGWINCH", "SIGCONT", "SIGUSR1"];

/** A report with all that a server or a folder needs to take it. */
export interface ReportBundle {
  readonly id: string;
  readonly report: Report;
  /** The JSON of each of its builds. */
  readonly builds: Readonly<Record<string, string>>;
}

function readSnapshots(spool: string): Snapshots {
  const [snapshots, folder] = [new Snapshots(), join(spool, SPOOL.snapshots)];
  for (const file of readdirSync(folder)) {
    const name = processOf(file);
    if (name) snapshots.add(name, readFileSync(join(folder, file), "utf8"));
  }
  return snapshots;
}

/** Has each process that still runs write what it has counted. */
async function catchUp(spool: string, turn: number, limitMs: number): Promise<void> {
  writeFileSync(join(spool, SPOOL.turn), String(turn));
  await poll(() => {
    const snapshots = readSnapshots(spool);
    return !snapshots.owing(turn).some((name) => isAlive(snapshots.processes.get(name)?.pid));
  }, limitMs);
}

/**
 * To count a branch or a return costs less than to ask the countdown, so the process counts them all, and
 * the countdown runs over them here.
 */
function parcelOf(
  { spool, sample }: Orders,
  status: number,
  warn: (text: string) => void,
): ReportBundle | undefined {
  const [snapshots, tally] = [readSnapshots(spool), new CountTally()];
  const notes = join(spool, SPOOL.notes);
  for (const note of new Set(existsSync(notes) ? readFileSync(notes, "utf8").split("\n") : []))
    if (note) warn(note);
  if (snapshots.processes.size === 0) return undefined;
  snapshots.take(tally);
  const ids = Object.keys(tally.counts());
  if (readdirSync(join(spool, SPOOL.builds)).length === 0)
    warn("no file was instrumented. Those in node_modules are left out unless --include names that folder.");
  const builds = new Map(
    ids.map((id) => [id, readFileSync(join(spool, SPOOL.builds, `${id}.json`), "utf8")]),
  );
  const schemes = new Map([...builds].map(([id, json]) => [id, schemesOf(JSON.parse(json))]));
  const countdown = new Countdown(sample, xorshift(randomBytes(4).readInt32LE()));
  const counts = tally.counts((count, id, counter) =>
    schemes.get(id)?.[counter] === "scalar-pairs" ? count : countdown.thin(count),
  );
  return {
    id: randomUUID(),
    report: { format: FEEDBACK_FORMAT, outcome: status === 0 ? "pass" : "fail", status, sample, counts },
    builds: Object.fromEntries([...builds].filter(([id]) => id in counts)),
  };
}

/** Returns the command's exit status, which no trouble with its report changes. */
export async function instrument(
  command: readonly string[],
  choice: Choice,
  deliver: (bundle: ReportBundle) => Promise<void>,
  warn: (text: string) => void,
): Promise<number> {
  const spool = resolve(mkdtempSync(join(tmpdir(), "fuzzy-monkey-counts-")));
  const orders: Orders = { ...choice, spool, stem: "process" };
  let turn = 0;
  const beforeSignal = (name: NodeJS.Signals): Promise<void> | undefined =>
    HARMLESS.includes(name) ? undefined : catchUp(spool, ++turn, BEFORE_SIGNAL_MS).catch(() => {});
  // A second Ctrl-C must not lose the report of the first. Delivery has a time limit of its own.
  const ignore = (): void => {};
  const stoppers = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  try {
    for (const folder of [SPOOL.builds, SPOOL.snapshots]) mkdirSync(join(spool, folder));
    const env = preloading(process.env, COUNTERS_PRELOAD, orders);
    const { ended } = await standIn(command, { env, stdio: "inherit" }, { scratch: spool, beforeSignal });
    for (const name of stoppers) process.on(name, ignore);
    const { code, signal } = await ended;
    const status = shellStatus(code, signal);
    try {
      await catchUp(spool, ++turn, AT_END_MS);
      const bundle = parcelOf(orders, status, warn);
      if (bundle) await deliver(bundle);
      else warn(`there is no report: ${command[0]} ran no Node.js program.`);
    } catch (error) {
      warn(`the report is lost: ${messageOf(error)}`);
    }
    return status;
  } finally {
    for (const name of stoppers) process.off(name, ignore);
    rmSync(spool, { recursive: true, force: true, maxRetries: 3 });
  }
}
