// Fetches from one node what its processes have counted.

import { posix } from "node:path";
import { text } from "node:stream/consumers";
import type { Machine } from "../../backends/backend.js";
import { HARNESS_LIMIT_MS } from "../../backends/harness-limits.js";
import { poll } from "../../base/deadline.js";
import { commandLine, quote } from "../../base/shell-words.js";
import type { Node } from "../../cluster/node.js";
import { SPOOL } from "./orders.js";
import { processOf, Snapshots } from "./snapshots.js";
import type { CountTally } from "./tally.js";

/** A process that takes longer to answer is taken for dead or frozen, until it answers again. */
const ANSWER_MS = 10_000;
const WORK = "count in the processes";

function spoolOf({ spare }: Machine): string {
  return `${spare}/counts`;
}

export function makeSpool(machine: Machine): Promise<unknown> {
  const spool = spoolOf(machine);
  const folders = commandLine([SPOOL.builds, SPOOL.snapshots].map((name) => `${spool}/${name}`));
  // The node may run as any user.
  return machine.runScript(WORK, `rm -rf ${quote(spool)} && mkdir -p ${folders} && chmod 1777 ${folders}`);
}

export class CountCollector {
  readonly spool: string;

  /** What the preload had to say, as of the last time. */
  notes: readonly string[] = [];
  hasProcesses = false;
  private readonly snapshots = new Snapshots();
  private readonly silent = new Map<string, number | undefined>();
  private finished: readonly string[] = [];
  private turn = 0;

  constructor(private readonly node: Node) {
    this.spool = spoolOf(node.machine);
  }

  get stem(): string {
    return `life${this.node.life}`;
  }

  /** Adds what was counted since the last time. A process that was killed has left all but its last moment. */
  async take(into: CountTally): Promise<void> {
    const { node, snapshots, silent } = this;
    const turn = ++this.turn;
    const old = this.finished.map((name) => `${this.quoted(`${SPOOL.snapshots}/${name}`)}.*`).join(" ");
    await node.machine.runScript(WORK, `rm -f ${old}; umask 022; echo ${turn} >${this.quoted(SPOOL.turn)}`);
    for (const name of this.finished) {
      snapshots.forget(name);
      silent.delete(name);
    }
    const isOfThisLife = (name: string): boolean => node.state !== "down" && name.startsWith(`${this.stem}-`);
    const turnOf = (name: string): number | undefined => snapshots.processes.get(name)?.turn;
    const awaited = (): string[] =>
      snapshots
        .owing(turn)
        .filter((name) => node.state === "up" && isOfThisLife(name) && silent.get(name) !== turnOf(name));
    // Decided before the reading, which then has their last word.
    this.finished = [...snapshots.processes].flatMap(([name, { isOver }]) =>
      isOver || !isOfThisLife(name) ? name : [],
    );
    await poll(() => this.readSnapshots().then(() => awaited().length === 0), ANSWER_MS);
    for (const name of awaited()) silent.set(name, turnOf(name));
    this.hasProcesses ||= snapshots.processes.size > 0;
    snapshots.take(into);
  }

  async build(id: string): Promise<string | undefined> {
    return (await this.read(`${SPOOL.builds}/${id}.json`, () => true)).get(`${id}.json`);
  }

  private async readSnapshots(): Promise<void> {
    const notes = posix.basename(SPOOL.notes);
    const files = await this.read(SPOOL.snapshots, (file) => file === notes || processOf(file) !== undefined);
    this.notes = files.get(notes)?.split("\n").slice(0, -1) ?? [];
    for (const [file, content] of files) {
      const name = processOf(file);
      if (name) this.snapshots.add(name, content);
    }
  }

  private async read(path: string, isWanted: (file: string) => boolean): Promise<Map<string, string>> {
    const files = new Map<string, string>();
    await this.node.machine.readFiles(
      `${this.spool}/${path}`,
      async (file) => {
        const name = posix.basename(file.path);
        if (isWanted(name)) files.set(name, await text(file.open()));
      },
      AbortSignal.timeout(HARNESS_LIMIT_MS),
    );
    return files;
  }

  private quoted(name: string): string {
    return quote(`${this.spool}/${name}`);
  }
}
