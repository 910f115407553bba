// Makes one run of several that have ended, such as the shards of a CI matrix.

import { appendFileSync, copyFileSync, cpSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { HarnessError, messageOf, UsageError } from "../../base/errors.js";
import { groupBy } from "../../base/group-by.js";
import { newRunId } from "../../cluster/cluster.js";
import { FORMAT, type JournalEvent, type RunEvent, type StartEvent } from "../../journal/events.js";
import { readJournal } from "../../journal/journal-file.js";
import { createRunFolder, folderAt, type RunFolder } from "../../journal/run-folder.js";
import { shardText, split, WHOLE } from "../../journal/shard.js";
import { Tally } from "../../journal/summary.js";
import { jobFolderName, Relay } from "./relay.js";

const MOST_NAMED = 10;
const BATCH_EVENTS = 1000;

interface Part {
  readonly folder: RunFolder;
  readonly tally: Tally;
  readonly start: StartEvent & JournalEvent;
}

/** A run that is named twice, or a copy of it, counts once. */
async function readParts(folders: readonly RunFolder[]): Promise<Part[]> {
  const parts = new Map<string, Part>();
  for (const folder of folders) {
    const tally = new Tally();
    for await (const event of readJournal(folder.journal)) tally.add(event);
    const { start } = tally;
    if (!start) throw new UsageError(`${folder.journal} is empty: the run has not begun.`);
    if (start.merged)
      throw new UsageError(`${folder.path} was itself merged. Name the runs that it was made from.`);
    const [first] = parts.values();
    if (first && first.start.system !== start.system)
      throw new UsageError(
        `these runs are of different systems: ${first.folder.path} is of ${first.start.system}, and ${folder.path} of ${start.system}.`,
      );
    const key = `${start.run} ${start.time}`;
    if (tally.iterations >= (parts.get(key)?.tally.iterations ?? 0)) parts.set(key, { folder, tally, start });
  }
  return [...parts.values()].sort((a, b) => (a.start.shard?.index ?? 0) - (b.start.shard?.index ?? 0));
}

/** A matrix that has lost a shard has not shown what it set out to. */
function missingShards(parts: readonly Part[]): string[] {
  const starts = parts.flatMap(({ start }) => (start.shard ? { ...start, shard: start.shard } : []));
  const matrices = groupBy(starts, ({ shard, mode, limit }) => `${shard.count} ${mode} ${limit.total}`);
  return [...matrices.values()].flatMap((matrix) => {
    const present = new Set(matrix.map(({ shard }) => shard.index));
    return split(WHOLE, matrix[0]?.shard.count ?? 0).flatMap((one) =>
      present.has(one.index) ? [] : shardText(one),
    );
  });
}

/** The shards of one run have numbered their tests apart already. */
function areNumberedApart(parts: readonly Part[]): boolean {
  const counts = new Set(parts.map(({ start }) => start.shard?.count));
  return counts.size === 1 && new Set(parts.map(({ start }) => start.shard?.index)).size === parts.length;
}

/** The whole logs stay where they are. The evidence has the part of them that matters. */
function copyPart({ path }: RunFolder, to: string): void {
  const isBulk = (file: string): boolean => {
    const inEvidence = /(^|\/)(evidence|shrunk)\//.test(file.slice(resolve(path).length));
    const { clusterLog, controllerLog, history, earlier } = folderAt(join(file, ".."));
    return (
      !inEvidence &&
      ([clusterLog, controllerLog, history, earlier].includes(file) || /\/\.lock\.\d+$/.test(file))
    );
  };
  try {
    cpSync(resolve(path), to, { recursive: true, filter: (file) => !isBulk(file) });
  } catch (error) {
    throw new HarnessError(`cannot copy ${path} to ${to}: ${messageOf(error)}`);
  }
}

/** A job that was killed gets an end, so that the time after it is not counted. */
async function* eventsOf(journal: string, relay: Relay): AsyncGenerator<JournalEvent, void> {
  const going = new Set<number>();
  let time = "";
  for await (const own of readJournal(journal)) {
    const event = relay.of(own);
    if (!event) continue;
    if (event.type === "job") going.add(event.job);
    if (event.type === "job-end") going.delete(event.job);
    time = event.time;
    yield event;
  }
  for (const job of going) yield { type: "job-end", interrupted: true, ms: 0, job, time };
}

async function* byTime(sources: readonly AsyncGenerator<JournalEvent, void>[]): AsyncGenerator<JournalEvent> {
  const heads: { event: JournalEvent; source: (typeof sources)[number] }[] = [];
  const advance = async (source: (typeof sources)[number]): Promise<void> => {
    const { value: event } = await source.next();
    if (event)
      heads.splice(heads.findLastIndex((head) => head.event.time <= event.time) + 1, 0, { event, source });
  };
  for (const source of sources) await advance(source);
  for (let head = heads.shift(); head; head = heads.shift()) {
    yield head.event;
    await advance(head.source);
  }
}

function startOf(parts: readonly Part[], first: Part, folder: string): JournalEvent {
  const starts = parts.map(({ start }) => start);
  const { shard, ...start } = first.start;
  return {
    ...start,
    ...{ format: FORMAT, run: newRunId(), limit: {}, folder, merged: parts.length },
    seed: [...new Set(starts.map(({ seed }) => seed))].join(", "),
    jobs: starts.reduce((sum, { jobs = 1 }) => sum + jobs, 0),
    time: starts.map(({ time }) => time).sort()[0] ?? start.time,
  };
}

/** Returns the new run's folder, which has a journal and no reports yet. The runs themselves are left as they are. */
export async function mergeRuns(folders: readonly RunFolder[], out: string | undefined): Promise<RunFolder> {
  const parts = await readParts(folders);
  const [first] = parts;
  if (!first) throw new UsageError("name the runs to merge.");
  const inside = parts.find(({ folder }) => out && `${resolve(out)}/`.startsWith(`${resolve(folder.path)}/`));
  if (inside) throw new UsageError(`--out ${out} is within ${inside.folder.path}, which is to be merged.`);
  const merged = createRunFolder(out, first.start.system);
  const isApart = areNumberedApart(parts);
  let [job, offset] = [1, 0];
  const sources = parts.map(({ folder, start, tally }, at) => {
    const copy = folderAt(join(merged.path, jobFolderName(at + 1)));
    copyPart(folder, copy.path);
    const relay = new Relay(job, jobFolderName(at + 1), offset);
    job += start.jobs ?? 1;
    offset += isApart ? 0 : tally.jobs.highestTest;
    return eventsOf(copy.journal, relay);
  });
  if (existsSync(first.folder.setup)) copyFileSync(first.folder.setup, merged.setup);
  const [tally, lines]: [Tally, string[]] = [new Tally(), []];
  let time = "";
  const write = (event: JournalEvent): void => {
    time = event.time;
    tally.add(event);
    if (lines.push(`${JSON.stringify(event)}\n`) === BATCH_EVENTS || event.type === "end")
      appendFileSync(merged.journal, lines.splice(0).join(""));
  };
  const conclude = (event: RunEvent): void => write({ ...event, job: 0, time });
  write(startOf(parts, first, merged.path));
  for await (const event of byTime(sources)) write(event);
  const missing = missingShards(parts);
  const more = missing.length > MOST_NAMED ? ` and ${missing.length - MOST_NAMED} more` : "";
  if (missing.length > 0)
    conclude({
      type: "error",
      message: `shards are missing: ${missing.slice(0, MOST_NAMED).join(", ")}${more}`,
    });
  const interrupted = parts.some((part) => part.tally.ending !== "finished");
  for (const event of tally.lastWords(interrupted)) conclude(event);
  return merged;
}
