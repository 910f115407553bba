import { once } from "node:events";
import { basename } from "node:path";
import type { Duplex } from "node:stream";
import { LineSplitter } from "../log/line-splitter.js";
import { INFO } from "../log/record.js";
import type { FileAccess, FileHandle } from "./file-access.js";
import { OWN_FILES } from "./file-access.js";
import { frameLines } from "./output-tag.js";

const SECOND_LOOK_MS = 100;
const READ_BYTES = 64 * 1024;
/** So much of what was last read is compared, to notice a file that was emptied and has grown again. */
const WITNESS_BYTES = 256;

/** One file, under whatever name it has by now. */
class OpenFile {
  readonly splitter = new LineSplitter();
  private offset = 0;
  private witness: Buffer = Buffer.alloc(0);
  /** When it was last changed, as of the end of its writer's life. Unset once the next life has changed it. */
  private restingSince: string | undefined;
  private touchedAt: number | undefined;

  static async of(handle: FileHandle, fromEnd: boolean): Promise<OpenFile> {
    const { inode, size } = await handle.stat();
    const file = new OpenFile(handle, inode);
    if (!fromEnd) return file;
    file.offset = size;
    file.witness = await handle.read(Math.max(0, size - WITNESS_BYTES), Math.min(size, WITNESS_BYTES));
    return file;
  }

  private constructor(
    readonly handle: FileHandle,
    readonly inode: string,
  ) {}

  /** Its writer is dead. Returns the last line, if that has no line end. */
  async rest(): Promise<Buffer[]> {
    this.restingSince = (await this.handle.stat()).changed;
    return this.splitter.end();
  }

  /** The lines that it has gained, a batch at a time. */
  async *newLines(): AsyncGenerator<Buffer[]> {
    if (await this.wasRewrittenAlike()) this.rewind();
    for (const { size } = await this.handle.stat(); size > 0 || this.offset > 0; ) {
      // The witness and what follows it are one read, so that a truncation cannot come between them.
      const known = this.witness.length;
      const bytes = await this.handle.read(
        this.offset - known,
        known + (size === this.offset ? 0 : READ_BYTES),
      );
      if (bytes.subarray(0, known).equals(this.witness)) {
        this.offset += bytes.length - known;
        this.witness = bytes.subarray(-WITNESS_BYTES);
        yield this.splitter.push(this.withoutHole(bytes.subarray(known)));
        if (this.offset >= size || bytes.length === known) return;
      } else {
        this.rewind();
        yield this.splitter.end();
      }
    }
  }

  private rewind(): void {
    this.offset = 0;
    this.witness = Buffer.alloc(0);
  }

  /** A program that starts afresh may write just what it wrote before. Then only the file's time tells. */
  private async wasRewrittenAlike(): Promise<boolean> {
    if (this.restingSince === undefined) return false;
    const { size, changed } = await this.handle.stat();
    if (size === this.offset && changed === this.restingSince) return false;
    // A write sets the time before the size, so it takes a second look, later, to be sure.
    this.touchedAt ??= performance.now();
    if (size === this.offset && performance.now() - this.touchedAt < SECOND_LOOK_MS) return false;
    this.restingSince = undefined;
    this.touchedAt = undefined;
    // One that is seen empty may be whole again by the time that it is read.
    return size <= this.offset;
  }

  /** A writer that does not append leaves zeros where the truncated text was. */
  private withoutHole(bytes: Buffer): Buffer {
    const start = bytes.findIndex((byte) => byte !== 0);
    return bytes.subarray(start < 0 ? bytes.length : start);
  }
}

/** A log file's path, through rotation: the file that has it now, after the one that had it before. */
export class FollowedPath {
  /** A header's field cannot hold a space. */
  readonly name: string;
  files: OpenFile[] = [];

  constructor(
    private readonly path: string,
    private readonly access: FileAccess,
  ) {
    this.name = basename(path).replace(/[^\x21-\x7e]/g, "_");
  }

  async *newLines(): AsyncGenerator<Buffer[]> {
    await this.open(false);
    for (const file of this.files) yield* file.newLines();
    // A rotated file is kept until the next rotation, as its writer may not have moved on yet.
    for (const old of this.files.splice(0, this.files.length - 2)) {
      await old.handle.close();
      yield old.splitter.end();
    }
  }

  async close(): Promise<void> {
    for (const { handle } of this.files.splice(0)) await handle.close();
  }

  async open(fromEnd: boolean): Promise<void> {
    const found = await this.access.stat(this.path);
    if (!found || this.files.some(({ inode }) => inode === found.inode)) return;
    if (!found.isFile) throw new Error(`the log file ${this.path} is not a regular file`);
    const handle = await this.access.open(this.path);
    if (handle) this.files.push(await OpenFile.of(handle, fromEnd));
  }
}

/** Forwards what is added to a node's log files over a syslog connection. */
export class FileFollower {
  private queue: Promise<void> = Promise.resolve();
  private closed = false;

  static async start(
    socket: Duplex,
    tag: string,
    paths: readonly string[],
    access = OWN_FILES,
  ): Promise<FileFollower> {
    socket.on("error", () => {}).resume();
    const followed = paths.map((path) => new FollowedPath(path, access));
    for (const path of followed) await path.open(true);
    return new FileFollower(socket, tag, followed, access.pollMs);
  }

  private constructor(
    private readonly socket: Duplex,
    private readonly tag: string,
    private readonly paths: readonly FollowedPath[],
    private readonly pollMs: number,
  ) {
    this.pollSoon();
  }

  /** Sends a marker after all that the files hold now. Once a life is over, an unfinished line is finished. */
  mark(marker: string, lifeIsOver: boolean): Promise<void> {
    return this.inTurn(async () => {
      await this.forward();
      for (const { name, files } of lifeIsOver ? this.paths : []) {
        for (const file of files) await this.send(await file.rest(), name);
      }
      await this.send([Buffer.from(marker)]);
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.queue.catch(() => {});
    for (const path of this.paths) await path.close();
    this.socket.end();
  }

  private pollSoon(): void {
    // An error stays in the queue, where the next marker meets it.
    const poll = (): unknown =>
      this.closed ||
      this.inTurn(() => this.forward()).then(
        () => this.pollSoon(),
        () => {},
      );
    setTimeout(poll, this.pollMs);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(work);
    return this.queue;
  }

  private async forward(): Promise<void> {
    for (const path of this.paths)
      for await (const lines of path.newLines()) await this.send(lines, path.name);
  }

  private async send(lines: readonly Buffer[], name?: string): Promise<void> {
    if (lines.length === 0 || !this.socket.writable) return;
    if (!this.socket.write(frameLines(this.tag, INFO, lines, name))) await once(this.socket, "drain");
  }
}
