// Snapshots by `fork`. Each is held by a keeper (native/keeper.c), which forks a copy whenever it is told to.
import type { Socket } from "node:net";
import { deferred, race, unlessAborted, within } from "../../../base/deadline.js";
import { HarnessError } from "../../../base/errors.js";
import { Lines } from "../lines.js";
import { listenIn } from "../private-socket.js";
import type { CopyLimits, CopyProcess, Snapshot, Taken, Way } from "./snapshot.js";

const VERBS = { copy: 0, SIGKILL: 1, SIGSTOP: 2, SIGCONT: 3 } as const;
/** The kernel's limit is only the last line. It also counts the stacks of libuv's threads. */
const SPARE_BYTES = 64e6;
const GREETING_LIMIT_MS = 30_000;
const LEAVING_LIMIT_MS = 5000;

interface Caller {
  readonly socket: Socket;
  readonly lines: Lines;
  readonly number: number;
}

class Keeper implements Snapshot {
  private arrival = deferred<Caller>();

  constructor(private readonly own: Caller) {}

  meet(copy: Caller): void {
    this.arrival.resolve(copy);
  }

  async copy({ memoryBytes, maxTimeMs, nice }: CopyLimits, signal: AbortSignal): Promise<CopyProcess> {
    const arrival = deferred<Caller>();
    this.arrival = arrival;
    this.order(
      VERBS.copy,
      Math.ceil((memoryBytes + SPARE_BYTES) / 1024),
      Math.ceil(maxTimeMs / 1000) + 1,
      nice,
    );
    const ended = this.hearEnd();
    // The greeting of a copy that gives up at once may be read after its end. What it says then is worth the wait.
    const greeted = ended.then(() =>
      within(arrival.promise, GREETING_LIMIT_MS, "the start of a copy", signal),
    );
    const { socket, lines, number } = await unlessAborted(Promise.race([arrival.promise, greeted]), signal);
    return { pid: number, input: socket, output: lines, ended, signal: (name) => this.order(VERBS[name]) };
  }

  async close(): Promise<void> {
    const { socket } = this.own;
    const closed = new Promise((resolve) => (socket.closed ? resolve(true) : socket.on("close", resolve)));
    socket.end();
    // It hangs up once its copy is gone.
    const drain = async (): Promise<void> => {
      while ((await this.own.lines.next()) !== undefined);
    };
    await race(Promise.race([closed, drain()]), LEAVING_LIMIT_MS);
    socket.destroy();
  }

  private async hearEnd(): CopyProcess["ended"] {
    const line = await this.own.lines.next();
    const [, status, us, kb] = /^ended (\d+) (\d+) (-?\d+)$/.exec(line ?? "") ?? [];
    if (!status)
      throw new HarnessError(line?.replace(/^trouble /, "") ?? "the process that held the snapshot is gone");
    return { status: Number(status), cpuMs: Number(us) / 1000, grownBytes: Number(kb) * 1024 };
  }

  private order(verb: number, memoryKb = 0, cpuSeconds = 0, nice = 0): void {
    this.own.socket.write(new Uint8Array(Uint32Array.of(verb, memoryKb, cpuSeconds, nice).buffer));
  }
}

export async function forkedSnapshots(folder: string): Promise<Way> {
  /** A keeper may call before the gate tells of it. One that nobody asks for makes way for the next. */
  let waiting: Caller | undefined;
  let news = deferred();
  let keeper: Keeper | undefined;
  const close = await listenIn(folder, "copies", async (socket) => {
    const lines = new Lines(socket);
    const [kind, number] = (await lines.next())?.split(" ") ?? [];
    const caller = { socket, lines, number: Number(number) };
    if (kind === "copy" && keeper) return keeper.meet(caller);
    if (kind !== "snapshot" || caller.number < (waiting?.number ?? 0)) return void socket.destroy();
    waiting?.socket.destroy();
    waiting = caller;
    news.resolve();
  });
  const open = async ({ offer }: Taken, signal: AbortSignal): Promise<Snapshot> => {
    for (; waiting?.number !== offer; news = deferred())
      await within(news.promise, GREETING_LIMIT_MS, "the fork of the live process", signal);
    keeper = new Keeper(waiting);
    waiting = undefined;
    return keeper;
  };
  return { open, close };
}
