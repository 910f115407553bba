import { formatDuration } from "../../../base/duration.js";
import { quoted, showRegex } from "../bytes.js";
import type { Until } from "../model.js";
import { PREAMBLE, type Read, type Take } from "../transcript.js";
import type { Connection } from "./connection.js";
import { Misbehaviour } from "./peer.js";
import type { ReceiveWaits } from "./receive-waits.js";
import { seekerFor } from "./seeker.js";

const NEWLINE = 0x0a;
/** A silence in the middle of a line is more likely a gap between packets than the end of an answer. */
const MID_LINE_QUIET_MS = 1000;

function describeUntil(until: Until): string {
  if (until.kind === "sentinel") return quoted(until.bytes);
  if (until.kind === "pattern") return `a line that matches ${showRegex(until.regex)}`;
  return until.kind === "count" ? `${until.count} bytes` : "the end of the connection";
}

function countLines(text: string): number {
  return text.split("\n").length - 1;
}

/** Whether as much has come as the reference sent. Masked tokens may differ in length, so lines count too. */
function hasCaughtUp({ unread, isClosed }: Connection, owed: Read | undefined): boolean {
  if (!owed || isClosed) return true;
  if (owed.closed) return false;
  return (
    unread.length >= owed.text.length ||
    countLines(unread.toString("latin1")) >= Math.max(1, countLines(owed.text))
  );
}

/** Makes a transcript of what comes on a conversation's connections. A read that goes wrong is kept as far as it got. */
export class Reader {
  readonly reads: Read[] = [];

  constructor(
    private readonly waits: ReceiveWaits,
    private readonly timing: { readonly idleMs: number; readonly quietMs: number },
    private readonly expected: Take | undefined,
  ) {}

  async read(connection: Connection, until: Until, step: number, idleMs = this.timing.idleMs): Promise<void> {
    let size: number | undefined;
    try {
      size = await this.measure(connection, until, idleMs);
      if (size !== undefined) return;
      const how = connection.isClosed ? "closed the connection" : `was silent for ${formatDuration(idleMs)}`;
      throw new Misbehaviour(`${how} before ${describeUntil(until)} came`);
    } finally {
      const taken = connection.take(size);
      if (step !== PREAMBLE || size === undefined) this.reads.push({ ...taken, step, closed: false });
    }
  }

  async drain(connection: Connection, quietMs?: number): Promise<void> {
    await this.quiet([connection], quietMs);
    connection.take();
  }

  /** Reads what no sentinel has asked for, so that nothing a server adds at the end goes unseen. */
  async readRest(connections: readonly Connection[], step: number): Promise<void> {
    const owed = connections.map(({ client }) =>
      this.expected?.reads.findLast((read) => read.step === step && read.client === client),
    );
    const haveCaughtUp = (): boolean => connections.every((one, at) => hasCaughtUp(one, owed[at]));
    try {
      await this.waits.until(haveCaughtUp, () => this.waits.heard, this.timing.idleMs);
      await this.quiet(connections);
    } finally {
      for (const one of connections) this.reads.push({ ...one.take(), step, closed: one.isClosed });
    }
  }

  /** How many of the unread bytes the read takes, once they have come. */
  private async measure(connection: Connection, until: Until, idleMs: number): Promise<number | undefined> {
    const progress = (): number => connection.unread.length;
    if (until.kind === "quiet") return this.quiet([connection], until.quietMs).then(progress);
    if (until.kind === "closed")
      return (await this.waits.until(() => connection.isClosed, progress, idleMs)) ? progress() : undefined;
    const seek = seekerFor(until);
    let size: number | undefined;
    const isDone = (): boolean => {
      size ??= seek(connection.unread, false);
      return size !== undefined || connection.isClosed;
    };
    await this.waits.until(isDone, progress, idleMs);
    return size ?? seek(connection.unread, true);
  }

  private async quiet(connections: readonly Connection[], quietMs = this.timing.quietMs): Promise<void> {
    const areClosed = (): boolean => connections.every(({ isClosed }) => isClosed);
    const progress = (): number => connections.reduce((sum, { unread }) => sum + unread.length, 0);
    const areWhole = (): boolean =>
      connections.every(({ unread, isClosed }) => isClosed || (unread.at(-1) ?? NEWLINE) === NEWLINE);
    for (;;) {
      await this.waits.quiet(areClosed, progress, quietMs);
      if (areWhole()) return;
      const before = progress();
      await this.waits.quiet(areWhole, progress, Math.min(MID_LINE_QUIET_MS, this.timing.idleMs));
      if (progress() === before || !areWhole()) return;
    }
  }
}
