import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { EXIT_NEWS_MS } from "../../../backends/harness-limits.js";
import { impliedBackend } from "../../../backends/index.js";
import { isPortTaken } from "../../../backends/linux/ports.js";
import { allFinished, poll } from "../../../base/deadline.js";
import { HarnessError } from "../../../base/errors.js";
import { CANNOT_RUN, describeExit } from "../../../base/exit-status.js";
import type { Boot, Session, SideName } from "../model.js";
import { Conversation } from "../talk/conversation.js";
import type { Take } from "../transcript.js";
import { launchOf } from "./launch.js";
import { underLock } from "./lock.js";
import { MachinePool, type ServerMachine } from "./machines.js";
import { Server } from "./server.js";

/** In a network of its own, every server gets this port, so a transcript may hold it. */
const OWN_NETWORK_PORT = 7000;
/** What is wrong with how the server has or has not ended, if anything. */
async function whyEnded(
  server: Server,
  { exits, timing }: Session,
  isInDoubt: boolean,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (exits !== undefined) {
    const status = await server.exitWithin(timing.idleMs, signal);
    if (status === exits) return undefined;
    return `${status === undefined ? "went on running" : `exited with ${describeExit(status)}`}, where it should exit with status ${exits}`;
  }
  const isDying = isInDoubt && !(await server.isListening());
  const status = isDying ? await server.exitWithin(timing.idleMs, signal) : server.status;
  return status === undefined ? undefined : `exited with ${describeExit(status)} in mid-session`;
}

/** Boots servers, holds sessions with them, and leaves nothing behind. */
export class ServerProvider {
  /** Aborts on an interruption, and when a backend breaks down. */
  readonly signal: AbortSignal;
  private readonly machines: Readonly<Record<"plain" | "imaged", MachinePool>>;
  private readonly said = new Set<string>();

  constructor(
    here: string,
    interrupted: AbortSignal | undefined,
    private readonly onProgress: (text: string) => void,
  ) {
    const trouble = new AbortController();
    this.signal = AbortSignal.any(interrupted ? [interrupted, trouble.signal] : [trouble.signal]);
    setMaxListeners(0, this.signal);
    const host = { signal: this.signal, onProgress, onTrouble: (error: Error) => trouble.abort(error) };
    const pool = (hasImage: boolean): MachinePool =>
      new MachinePool(impliedBackend({ hasImage }), here, host);
    this.machines = { plain: pool(false), imaged: pool(true) };
  }

  /** Boots one side afresh in a lane that nothing else is using, plays the session, and tears the server down. */
  async play(lane: number, session: Session, side: SideName, expected?: Take): Promise<Take> {
    const boot = session.boots[side];
    if (!boot) throw new HarnessError(`there is no ${side}`);
    this.signal.throwIfAborted();
    const slot = await this.machines[boot.image ? "imaged" : "plain"].of(lane, boot.image);
    const play = (port: number): Promise<Take> => this.playAt(slot, port, { session, side, boot, expected });
    if (slot.machine.ip !== "127.0.0.1") return play(boot.fixedPort ?? OWN_NETWORK_PORT);
    const port = boot.fixedPort ?? slot.machine.ports[0] ?? 0;
    const path = boot.config && boot.configPath && isAbsolute(boot.configPath) ? boot.configPath : undefined;
    const playOnLoopback = async (): Promise<Take> => {
      // The last server to have them may be on its way out. Any other is not ours to talk to.
      await poll(
        async () => !(path && existsSync(path)) && !(await isPortTaken(port)),
        EXIT_NEWS_MS,
        this.signal,
      );
      if (await isPortTaken(port)) throw new HarnessError(`port ${port} is in use by another program`);
      return play(port);
    };
    if (boot.fixedPort === undefined && !path) return playOnLoopback();
    this.sayOnce("namespaces are not available, so servers with a fixed port or path take turns");
    return underLock(playOnLoopback, this.signal, (text) => this.sayOnce(text));
  }

  async close(): Promise<void> {
    await allFinished(Object.values(this.machines).map((machines) => machines.close()));
  }

  private async playAt(
    slot: ServerMachine,
    port: number,
    { session, side, boot, expected }: { session: Session; side: SideName; boot: Boot; expected?: Take },
  ): Promise<Take> {
    const { signal } = this;
    const server = await Server.start(slot, await launchOf(boot, slot.machine, port), port);
    let take: Take;
    let cannotRun = false;
    let output: string[];
    try {
      const deaf = await server.awaitPort(session.timing.bootMs, signal);
      cannotRun = deaf !== undefined && CANNOT_RUN.includes(server.status);
      take = deaf ? { reads: [], trouble: deaf } : await this.converse(server, session, expected);
    } finally {
      output = await server.tearDown();
    }
    if (cannotRun) throw new HarnessError(`cannot run the ${side}: ${output.at(-1) ?? take.trouble}`);
    return { ...take, output };
  }

  private async converse(server: Server, session: Session, expected: Take | undefined): Promise<Take> {
    const conversation = new Conversation(session, server, { signal: this.signal, expected });
    const { reads, trouble } = await conversation.hold();
    if (trouble && session.exits !== undefined) return { reads, trouble };
    const ended = await whyEnded(
      server,
      session,
      conversation.sawClose || trouble !== undefined,
      this.signal,
    );
    return { reads, trouble: ended && trouble ? `${ended}: it ${trouble}` : (ended ?? trouble) };
  }

  private sayOnce(text: string): void {
    if (!this.said.has(text)) this.onProgress(text);
    this.said.add(text);
  }
}
