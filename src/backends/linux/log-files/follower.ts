import { once } from "node:events";
import type { Duplex } from "node:stream";
import { INFO } from "../../../log/record.js";
import { FILE_NEWS, frameLines } from "../output-tag.js";
import { LogFileEntry } from "./entry.js";
import { type FileAccess, OWN_FILES } from "./file-access.js";

/** Forwards what is added to a node's log files over a syslog connection. */
export class FileFollower {
  private readonly entries: readonly LogFileEntry[];
  private readonly found = new Set<LogFileEntry>();
  private readonly losses: string[] = [];
  private queue: Promise<void> = Promise.resolve();
  private closed = false;

  static async start(
    socket: Duplex,
    tag: string,
    paths: readonly string[],
    access = OWN_FILES,
  ): Promise<FileFollower> {
    socket.on("error", () => {}).resume();
    const follower = new FileFollower(socket, tag, paths, access);
    for (const entry of follower.entries) await entry.skipExisting();
    follower.pollSoon();
    return follower;
  }

  private constructor(
    private readonly socket: Duplex,
    private readonly tag: string,
    paths: readonly string[],
    private readonly access: FileAccess,
  ) {
    this.entries = paths.map((path) => new LogFileEntry(path, access, (why) => this.losses.push(why)));
  }

  /** Sends a marker after all that the files hold now. Once a life is over, an unfinished line is finished. */
  mark(marker: string, lifeIsOver: boolean): Promise<void> {
    return this.inTurn(async () => {
      await this.forward(true);
      for (const path of lifeIsOver ? this.entries.flatMap(({ paths }) => paths) : []) {
        path.unwatch();
        for (const file of path.files) await this.send(await file.rest(), path.name);
      }
      await this.send([Buffer.from(marker)]);
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.queue.catch(() => {});
    for (const path of this.entries.flatMap(({ paths }) => paths)) await path.close();
    this.socket.end();
  }

  private pollSoon(): void {
    // An error stays in the queue, where the next marker meets it.
    const poll = (): unknown =>
      this.closed ||
      this.inTurn(() => this.forward(false)).then(
        () => this.pollSoon(),
        () => {},
      );
    setTimeout(poll, this.access.pollMs);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(work);
    return this.queue;
  }

  private async forward(isThorough: boolean): Promise<void> {
    for (const [at, entry] of this.entries.entries()) {
      const gone = await entry.findFiles(isThorough);
      for (const path of [...gone, ...entry.paths])
        for await (const lines of path.newLines(isThorough)) await this.send(lines, path.name);
      for (const path of gone) {
        for (const file of path.files) await this.send(await file.rest(), path.name);
        await path.close();
      }
      if (this.found.has(entry) || !entry.paths.some(({ files }) => files.length > 0)) continue;
      this.found.add(entry);
      await this.send([Buffer.from(`${at}`)], undefined, FILE_NEWS.found);
    }
    await this.send(
      this.losses.splice(0).map((why) => Buffer.from(why)),
      undefined,
      FILE_NEWS.lost,
    );
  }

  private async send(lines: readonly Buffer[], name?: string, severity = INFO): Promise<void> {
    if (lines.length === 0 || !this.socket.writable) return;
    if (!this.socket.write(frameLines(this.tag, severity, lines, name))) await once(this.socket, "drain");
  }
}
