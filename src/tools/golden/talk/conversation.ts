import { sleep, unlessAborted } from "../../../base/deadline.js";
import { HarnessError } from "../../../base/errors.js";
import { type Session, type SessionStep, usesClient } from "../model.js";
import { describeStep, PREAMBLE, type Take } from "../transcript.js";
import { Connection } from "./connection.js";
import { Misbehaviour, type Peer } from "./peer.js";
import { Reader } from "./reader.js";
import { ReceiveWaits } from "./receive-waits.js";

/** Where the server cannot be seen to rest, time alone has to do. */
const SEEN = { barrierMs: 0, quietMs: 100 };
const UNSEEN = { barrierMs: 50, quietMs: 300 };

export interface Circumstances {
  readonly signal?: AbortSignal;
  /** The reference's take. A server that has yet to send as much is waited for, and not taken to have finished. */
  readonly expected?: Take;
}

/** Plays a session's script against one server, once. */
export class Conversation {
  /** Whether the server has closed any connection, as it would on dying. */
  sawClose = false;
  private readonly open = new Map<string, Connection>();
  private readonly reader: Reader;
  private readonly waits: ReceiveWaits;
  private readonly barrierMs: number;
  private place = "the start of the session";

  constructor(
    private readonly session: Session,
    private readonly peer: Peer,
    private readonly circumstances: Circumstances = {},
  ) {
    const defaults = peer.rest ? SEEN : UNSEEN;
    this.barrierMs = session.timing.barrierMs ?? defaults.barrierMs;
    this.waits = new ReceiveWaits(peer, session.timing, circumstances.signal);
    const { idleMs, quietMs = defaults.quietMs } = session.timing;
    this.reader = new Reader(this.waits, { idleMs, quietMs }, circumstances.expected);
  }

  async hold(): Promise<Take> {
    const { clients, steps } = this.session;
    try {
      for (const { name, isLate } of clients) if (!isLate) await this.connect(name);
      let heardBefore = 0;
      for (const [at, step] of steps.entries()) {
        this.place = describeStep(this.session, at + 1);
        heardBefore = this.waits.heard;
        await this.perform(step, at + 1);
      }
      this.place = describeStep(this.session, steps.length + 1);
      await this.finish(heardBefore);
      return { reads: this.reader.reads };
    } catch (error) {
      if (!(error instanceof Misbehaviour)) throw error;
      return { reads: this.reader.reads, trouble: `${error.message}, at ${this.place}` };
    } finally {
      this.waits.close();
      for (const connection of this.open.values()) this.hangUp(connection);
    }
  }

  private async connect(name: string): Promise<void> {
    const dialled = this.peer.dial();
    const socket = await unlessAborted(dialled, this.waits.signal).catch((error: unknown) => {
      dialled.then(
        (late) => late.destroy(),
        () => {},
      );
      throw error;
    });
    const connection = new Connection(name, socket, (size) => this.waits.hear(size));
    this.open.set(name, connection);
    const { place } = this;
    const preamble = this.session.clients.find((client) => client.name === name)?.preamble ?? [];
    for (const [at, step] of preamble.entries()) {
      this.place = `step ${at + 1} of ${name || "the client"}'s preamble`;
      await this.perform(step, PREAMBLE);
    }
    this.place = place;
  }

  private async perform(step: SessionStep, number: number): Promise<void> {
    if (step.connect) await this.connect(step.client);
    if (step.waitMs) await sleep(step.waitMs, this.waits.signal);
    if (!usesClient(step)) return;
    const connection = this.open.get(step.client);
    if (!connection) throw new HarnessError(`the client of ${this.place} is not connected`);
    if (step.send) {
      if (number !== PREAMBLE) for (const one of this.open.values()) one.noteStep(number);
      await unlessAborted(connection.send(step.send), this.waits.signal);
    }
    // An answer shows that the server has dealt with what was sent. Without one, the barrier has to.
    if (step.until) await this.reader.read(connection, step.until, number, step.idleMs);
    else if (step.send) await this.waits.rest();
    if (step.send && (!step.until || this.session.timing.barrierMs) && this.barrierMs)
      await sleep(this.barrierMs, this.waits.signal);
    if (step.drain) await this.reader.drain(connection, step.drain.quietMs);
    if (step.close) {
      await this.reader.readRest([connection], number);
      this.hangUp(connection);
      await this.waits.rest();
      await sleep(this.barrierMs, this.waits.signal);
    }
  }

  /** `heardBefore` is how much had come before the last step. */
  private async finish(heardBefore: number): Promise<void> {
    const { steps, timing } = this.session;
    const connections = [...this.open.values()];
    const { send, until, drain, close } = steps.at(-1) ?? {};
    // With no sentinel to say what the last line brings, at least the start of an answer is waited for.
    if (send && !until && !drain && !close && !this.circumstances.expected) {
      const hasAnswered = (): boolean =>
        this.waits.heard > heardBefore || connections.every(({ isClosed }) => isClosed);
      await this.waits.until(hasAnswered, () => 0, timing.idleMs);
    }
    await this.reader.readRest(connections, steps.length + 1);
  }

  private hangUp(connection: Connection): void {
    this.sawClose ||= connection.isClosed;
    this.open.delete(connection.client);
    connection.close();
  }
}
