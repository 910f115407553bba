import { once } from "node:events";
import { closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import { basename } from "node:path";
import { codeOf } from "../errors.js";
import { LineSplitter } from "../log/line-splitter.js";
import { INFO } from "../log/record.js";
import { frameLines } from "./output-tag.js";

const POLL_MS = 20;
const SECOND_LOOK_MS = 100;
const READ_BYTES = 64 * 1024;
/** So much of what was last read is compared, to notice a file that was emptied and has grown again. */
const WITNESS_BYTES = 256;

/** One file, under whatever name it has by now. */
class OpenFile {
  readonly splitter = new LineSplitter();
  readonly inode: number;
  private offset = 0;
  private witness: Buffer = Buffer.alloc(0);
  /** When it was last changed, as of the end of its writer's life. Unset once the next life has changed it. */
  private restingSince: number | undefined;
  private touchedAt: number | undefined;

  constructor(
    readonly fd: number,
    fromEnd: boolean,
  ) {
    const { ino, size } = fstatSync(fd);
    this.inode = ino;
    if (!fromEnd) return;
    this.offset = size;
    this.witness = this.read(Math.max(0, size - WITNESS_BYTES), Math.min(size, WITNESS_BYTES));
  }

  /** Its writer is dead. Returns the last line, if that has no line end. */
  rest(): Buffer[] {
    this.restingSince = fstatSync(this.fd).mtimeMs;
    return this.splitter.end();
  }

  /** The lines that it has gained, a batch at a time. */
  *newLines(): Generator<Buffer[]> {
    if (this.wasRewrittenAlike()) this.rewind();
    for (const { size } = fstatSync(this.fd); size > 0 || this.offset > 0; ) {
      // The witness and what follows it are one read, so that a truncation cannot come between them.
      const known = this.witness.length;
      const bytes = this.read(this.offset - known, known + (size === this.offset ? 0 : READ_BYTES));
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
  private wasRewrittenAlike(): boolean {
    if (this.restingSince === undefined) return false;
    const { size, mtimeMs } = fstatSync(this.fd);
    if (size === this.offset && mtimeMs === this.restingSince) return false;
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

  private read(from: number, size: number): Buffer {
    const bytes = Buffer.allocUnsafe(size);
    return bytes.subarray(0, readSync(this.fd, bytes, 0, size, from));
  }
}

/** A log file's path, through rotation: the file that has it now, after the one that had it before. */
export class FollowedPath {
  /** A header's field cannot hold a space. */
  readonly name: string;
  files: OpenFile[] = [];

  constructor(private readonly path: string) {
    this.name = basename(path).replace(/[^\x21-\x7e]/g, "_");
    this.open(true);
  }

  *newLines(): Generator<Buffer[]> {
    this.open(false);
    for (const file of this.files) yield* file.newLines();
    // A rotated file is kept until the next rotation, as its writer may not have moved on yet.
    for (const old of this.files.splice(0, this.files.length - 2)) {
      closeSync(old.fd);
      yield old.splitter.end();
    }
  }

  close(): void {
    for (const { fd } of this.files.splice(0)) closeSync(fd);
  }

  private open(fromEnd: boolean): void {
    try {
      const found = statSync(this.path, { throwIfNoEntry: false });
      if (!found || this.files.some(({ inode }) => inode === found.ino)) return;
      if (!found.isFile()) throw new Error(`the log file ${this.path} is not a regular file`);
      this.files.push(new OpenFile(openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK), fromEnd));
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
  }
}

/** Forwards what is added to a node's log files over a TCP syslog connection. It runs beside the node. */
export class FileFollower {
  private readonly paths: readonly FollowedPath[];
  private queue: Promise<void> = Promise.resolve();
  private closed = false;

  constructor(
    private readonly socket: Socket,
    private readonly tag: string,
    paths: readonly string[],
  ) {
    this.paths = paths.map((path) => new FollowedPath(path));
    socket.on("error", () => {}).resume();
    this.pollSoon();
  }

  /** Sends a marker after all that the files hold now. Once a life is over, an unfinished line is finished. */
  mark(marker: string, lifeIsOver: boolean): Promise<void> {
    return this.inTurn(async () => {
      await this.forward();
      for (const { name, files } of lifeIsOver ? this.paths : []) {
        await this.send(
          files.flatMap((file) => file.rest()),
          name,
        );
      }
      await this.send([Buffer.from(marker)]);
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.queue.catch(() => {});
    for (const path of this.paths) path.close();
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
    setTimeout(poll, POLL_MS);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(work);
    return this.queue;
  }

  private async forward(): Promise<void> {
    for (const path of this.paths) for (const lines of path.newLines()) await this.send(lines, path.name);
  }

  private async send(lines: readonly Buffer[], name?: string): Promise<void> {
    if (lines.length === 0 || !this.socket.writable) return;
    if (!this.socket.write(frameLines(this.tag, INFO, lines, name))) await once(this.socket, "drain");
  }
}
